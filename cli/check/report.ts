const LABEL_COLUMNS = 12;

/** One line of the report. */
export function report(label: string, text: string): void {
  console.log(`${label.padEnd(LABEL_COLUMNS)}${text}`);
}
