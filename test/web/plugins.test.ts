import { expect, test } from "vitest";
import { fieldWithAddress, withAddress } from "../../gateway/web/browser/connect/address.ts";
import { readPlugins } from "../../gateway/web/build/read-plugins.ts";

const DOCS =
  "# Editors\n\nLeft out.\n\n## Vim\n\n### one\n\nSee [`a<b`](x.md) & more.\n\n```vim\nx\ny\n```\n\n## Next\n\nLeft out.\n";

test.each(["\n", "\r\n"])("a plugin is its section of the docs, with lines that end in %j", (end) => {
  const spans = [
    { text: "See ", code: false },
    { text: "a<b", code: true },
    { text: " & more.", code: false },
  ];
  const blocks = [
    { kind: "prose", spans },
    { kind: "code", text: "x\ny" },
  ];
  expect(readPlugins(DOCS.replaceAll("\n", end))).toEqual([{ editor: "Vim", name: "one", blocks }]);
});

test("docs that the page cannot show fail the build", () => {
  expect(() => readPlugins("## Vim\n\n### one\n\n- a list\n")).toThrow(/editors\.md has:\n- a list/);
});

test.each([
  ["https://code.test/", "https://code.test/infill", ["https", "code.test", "443", "/completion"]],
  ["http://code.test/$&/", "http://code.test/$&/infill", ["http", "code.test", "80", "/$&/completion"]],
  ["http://[::1]:9/", "http://[::1]:9/infill", ["http", "[::1]", "9", "/completion"]],
])("the settings of a gateway at %s name it, whole and in parts", (address, whole, parts) => {
  const gateway = new URL(address);
  expect(withAddress("http://127.0.0.1:8012/infill", gateway)).toBe(whole);
  expect(["http", "127.0.0.1", "8012", "/completion"].map((value) => fieldWithAddress(value, gateway))).toEqual(parts);
});
