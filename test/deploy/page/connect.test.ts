import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { keysFileOf, openGateway } from "../../access/gateway.ts";
import { REPOSITORY } from "../../support/cache.ts";
import { chromiumMissing, hasFocus, pasted, TEAM_HOST, useChromium } from "./browser.ts";

/** Read without the build's parser, so that the two can disagree. */
const SECTIONS = readFileSync(join(REPOSITORY, "docs/editors.md"), "utf8")
  .split(/^(?=##+ )/m)
  .filter((section) => section.startsWith("### "));

const wordsOf = (text: string) => text.match(/\w+/g);

describe.skipIf(chromiumMissing)("Connect", () => {
  const open = useChromium();

  test("says of every plugin what docs/editors.md says, with this gateway's address", async () => {
    const url = await openGateway({});
    const page = await open(`${url}/#connect`);
    await expect.poll(() => page.getByRole("radio").count()).toBe(SECTIONS.length);
    for (const section of SECTIONS) {
      const name = section.slice("### ".length, section.indexOf("\n"));
      await page.getByRole("radio", { name, exact: true }).click();
      await page.getByRole("heading", { name, exact: true }).waitFor();
      const docs = section.replaceAll("8012", new URL(url).port);
      const article = page.getByRole("article");
      const settings = [...docs.matchAll(/^```\w+\n(.*?)\n```$|^\| [^|]+ \| `([^`]+)` +\|$/gms)];
      expect(await article.locator("pre").allTextContents()).toEqual(settings.map(([, code, cell]) => code ?? cell));
      expect(wordsOf((await article.innerText()).replace(/^Copy$/gm, ""))).toEqual(
        wordsOf(docs.replace(/^```\w+|^\| setting.*|\]\(.*?\)/gm, "")),
      );
      expect(docs, `${name} names no address`).toContain(new URL(url).port);
    }
  });

  test("needs no key, and copies by keyboard alone, also over plain HTTP", async () => {
    const url = (await openGateway({ keysFile: await keysFileOf({ name: "ada" }) })).replace("127.0.0.1", TEAM_HOST);
    const page = await open(`${url}/#connect`);
    await page.getByRole("heading", { name: "llama.vim" }).waitFor();
    for (const key of ["Tab", "Tab", "Tab", "Tab", "ArrowDown", "ArrowDown"]) await page.keyboard.press(key);
    await page.getByRole("heading", { name: "llm.nvim" }).waitFor();
    await page.keyboard.press("Tab");
    expect(await hasFocus(page.getByRole("button", { name: "Copy settings" }))).toBe(true);
    await page.keyboard.press("Enter");
    await page.getByRole("button", { name: "Copied settings" }).waitFor();
    expect(await pasted(page)).toBe(
      `require('llm').setup { backend = 'openai', url = '${url}', model = 'midfill', api_token = 'KEY' }`,
    );
  });

  test("a link leads to one plugin, whose copy keeps its lines and indents", async () => {
    const url = await openGateway({});
    const page = await open(`${url}/#connect/continue`);
    await page.getByRole("button", { name: "Copy settings" }).first().click();
    expect(await pasted(page)).toContain(`\n    apiBase: ${url}\n    apiKey: KEY\n`);
  });
});
