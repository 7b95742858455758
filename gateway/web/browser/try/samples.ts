import { javascript } from "@codemirror/lang-javascript";
import { python } from "@codemirror/lang-python";
import { indentUnit } from "@codemirror/language";
import type { Extension } from "@codemirror/state";

export const CURSOR = "▮";

export interface Sample {
  name: string;
  language: Extension;
  text: string;
}

const PYTHON = `class Series:
    """Measurements, and what they add up to."""

    def __init__(self, values):
        self.values = list(values)

    def mean(self):
        return ${CURSOR}

    def variance(self):
        mean = self.mean()
        squares = [(x - mean) ** 2 for x in self.values]
        return sum(squares) / len(self.values)
`;

const TYPESCRIPT = `interface Item {
  name: string;
  price: number;
  quantity: number;
}

export class Cart {
  private items: Item[] = [];

  add(item: Item): void {
    this.items.push(item);
  }

  total(): number {
    return ${CURSOR}
  }
}
`;

export const SAMPLES: [Sample, ...Sample[]] = [
  { name: "series.py", language: [python(), indentUnit.of("    ")], text: PYTHON },
  { name: "cart.ts", language: javascript({ typescript: true }), text: TYPESCRIPT },
];
