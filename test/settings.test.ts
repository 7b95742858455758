import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { commandWithSettings } from "../cli/settings.ts";
import { Midfill } from "./support/midfill.ts";

const read = (path: string) => readFileSync(new URL(`../${path}`, import.meta.url), "utf8");

test("the settings page has every flag of a gateway and a worker, with its default", () => {
  const rows = read("docs/settings.md").split("\n");
  const options = (["gateway", "worker"] as const).flatMap((name) => commandWithSettings(name).options);
  const undocumented = options.filter(({ long, defaultValue = "", defaultValueDescription = defaultValue }) => {
    const row = rows.find((line) => line.split("|")[1]?.includes(`\`${long}\``));
    return !row?.split("|")[2].includes(defaultValueDescription);
  });
  expect(undocumented.map(({ long }) => long)).toEqual([]);
});

test.each([
  [["--version"], 0, JSON.parse(read("package.json")).version],
  [["--help"], 0, "Start with `midfill serve`"],
  [["serve", "--port", "eighty"], 1, "See `midfill serve --help`"],
])("midfill %j says what it should", async (args, code, text) => {
  const midfill = new Midfill(args);
  expect([await midfill.exited, midfill.stdout + midfill.stderr]).toEqual([code, expect.stringContaining(text)]);
});
