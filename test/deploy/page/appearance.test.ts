import type { Page } from "playwright-core";
import { describe, expect, test } from "vitest";
import { chromiumMissing, codeOf, ghostOf, promptOf, useChromium } from "./browser.ts";
import { openScribe } from "./scribe.ts";

const MARKUP = `</span></pre><img class="planted" src="x"><script class="planted">throw 1</script>&amp;$&`;

const scrollsSideways = (page: Page) => page.locator("html").evaluate((html) => html.scrollWidth > html.clientWidth);

async function brightnessOf(page: Page, selector: string, property: "color" | "backgroundColor"): Promise<number> {
  const colour = await page.locator(selector).evaluate((element, name) => getComputedStyle(element)[name], property);
  return Math.max(...(colour.match(/\d+/g) ?? []).map(Number));
}

describe.skipIf(chromiumMissing)("the page's appearance", () => {
  const open = useChromium();

  test("markup stays text in code, suggestions, prompts and the names that workers give", async () => {
    const { url, scribe } = await openScribe({ pool: MARKUP }, { name: MARKUP, device: MARKUP, pool: MARKUP });
    const page = await open(url);
    await scribe.asked("return ");
    await page.keyboard.insertText(MARKUP);
    await scribe.suggest(`return ${MARKUP}`, MARKUP);
    await expect.poll(() => ghostOf(page)).toBe(MARKUP);
    expect(await promptOf(page).textContent()).toBe(`before ${MARKUP}`);
    await page.getByRole("button", { name: MARKUP }).waitFor();
    expect(await codeOf(page)).toContain(`return ${MARKUP}\n`);

    await page.getByRole("link", { name: "Fleet" }).click();
    await page.getByRole("heading", { name: MARKUP }).waitFor();
    expect(await page.getByRole("cell", { name: MARKUP }).count()).toBe(2);
    expect(await page.locator(".planted").count()).toBe(0);
  });

  test("the page and its editor follow the system into the dark", async () => {
    const page = await open((await openScribe()).url, { colorScheme: "light" });
    const isDark = async () => [
      (await brightnessOf(page, "body", "backgroundColor")) < 128,
      (await brightnessOf(page, ".cm-gutters", "backgroundColor")) < 128,
      (await brightnessOf(page, ".cm-content", "color")) > 128,
    ];
    expect(await isDark()).toEqual([false, false, false]);
    await page.emulateMedia({ colorScheme: "dark" });
    expect(await isDark()).toEqual([true, true, true]);
  });

  test("no view scrolls sideways on a small phone, however long the names", async () => {
    const long = "Long".repeat(30);
    const { url, scribe } = await openScribe({}, { name: long, device: long });
    const page = await open(url, { viewport: { width: 320, height: 640 } });
    await scribe.suggest("return ", long);
    await expect.poll(() => ghostOf(page)).toBe(long);
    for (const name of ["Try", "Connect", "Fleet"]) {
      await page.getByRole("link", { name }).click();
      await page.getByRole("heading", { level: 1, name }).waitFor();
      expect(await scrollsSideways(page), `${name} is too wide`).toBe(false);
    }
    await page.goto(`${url}/#connect/minuet`);
    const copy = await page
      .getByRole("button", { name: "Copy" })
      .evaluate((button) => button.getBoundingClientRect().right);
    expect(copy).toBeLessThan(320);
  });
});
