const PYTHON = `import csv
from collections import defaultdict


def read_orders(path):
    with open(path, newline="") as file:
        return list(csv.DictReader(file))


def totals_by_customer(orders):
    totals = defaultdict(float)
    for order in orders:
        totals[order["customer"]] += float(order["price"])
    return dict(totals)


def best_customer(orders):
    totals = totals_by_customer(orders)
    if not totals:
        raise ValueError("no orders")
    return max(totals, key=totals.get)
`;

const TYPESCRIPT = `export class Emitter<Event> {
  private listeners: Listener<Event>[] = [];

  add(listener: Listener<Event>): void {
    this.listeners.push(listener);
  }

  remove(listener: Listener<Event>): void {
    const index = this.listeners.indexOf(listener);
    if (index >= 0) {
      this.listeners.splice(index, 1);
    }
  }

  emit(event: Event): void {
    for (const listener of this.listeners) {
      listener(event);
    }
  }

  get size(): number {
    return this.listeners.length;
  }
}

type Listener<Event> = (event: Event) => void;
export default Emitter;
`;

const GO = `package words

import (
\t"bufio"
\t"os"
\t"strings"
)

func Count(path string) (map[string]int, error) {
\tfile, err := os.Open(path)
\tif err != nil {
\t\treturn nil, err
\t}
\tdefer file.Close()

\tcounts := make(map[string]int)
\tscanner := bufio.NewScanner(file)
\tscanner.Split(bufio.ScanWords)
\tfor scanner.Scan() {
\t\tword := strings.ToLower(scanner.Text())
\t\tcounts[word]++
\t}
\treturn counts, scanner.Err()
}
`;

/** What the layouts are compared on when the operator names no files. */
export const SAMPLES = [PYTHON, TYPESCRIPT, GO];
