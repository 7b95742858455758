import { describe, expect, onTestFinished, test } from "vitest";
import { startMidfill } from "../../support/midfill.ts";
import { tinyModel } from "../../support/tiny-model.ts";
import { chromiumMissing, codeOf, editorOf, ghostOf, hasFocus, promptOf, useChromium } from "./browser.ts";
import { openScribe } from "./scribe.ts";

describe.skipIf(chromiumMissing)("Try", () => {
  const open = useChromium();

  async function openWithSuggestion(text: string, options?: Parameters<typeof open>[1]) {
    const { scribe, url } = await openScribe();
    const page = await open(url, options);
    await scribe.suggest("return ", text);
    await expect.poll(() => ghostOf(page)).toBe(text);
    return { page, scribe };
  }

  test("shows the engine's suggestion, its cached tokens and its prompt, and takes it on Tab", async () => {
    const midfill = await startMidfill("serve", ["--model", await tinyModel()]);
    onTestFinished(async () => {
      await midfill.stop();
    });
    const page = await open(midfill.url);
    const rows = page.getByRole("table", { name: "Suggestions" }).locator("tbody tr");
    await expect.poll(() => rows.count()).toBe(1);
    expect(await rows.locator("td").last().innerText()).toMatch(/^0 of \d+$/);

    const replied = page.waitForResponse("**/infill");
    await page.keyboard.insertText("1 +");
    const { content, prompt, timings } = await (await replied).json();
    await expect.poll(() => ghostOf(page)).toBe(content.trimEnd());
    expect(timings.cache_n).toBeGreaterThan(0);
    expect((await rows.first().locator("td").allInnerTexts()).slice(1)).toEqual([
      expect.stringMatching(/^[\d.]+ m?s$/),
      `${timings.cache_n} of ${timings.cache_n + timings.prompt_n}`,
    ]);
    expect(await promptOf(page).textContent()).toBe(prompt);
    const markers = () => promptOf(page).locator("mark").allTextContents();
    expect(await markers()).toEqual(["<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"]);

    await page.keyboard.press("Tab");
    expect(await codeOf(page)).toContain(`return 1 +${content.trimEnd()}\n`);

    await page.keyboard.insertText(" # <|fim_suffix|>");
    await expect.poll(() => promptOf(page).textContent()).toContain(" # <|fim_suffix|>");
    expect(await markers()).toEqual(["<|fim_prefix|>", "<|fim_middle|>"]);
  });

  test("a suggestion of several lines is no part of the code until Tab, and one undo takes it back", async () => {
    const { page } = await openWithSuggestion("(\n            1\n        )");
    const before = await codeOf(page);
    expect(before).toContain("return \n");
    await page.keyboard.press("Tab");
    expect(await codeOf(page)).toBe(before.replace("return \n", "return (\n            1\n        )\n"));
    expect(await ghostOf(page)).toBeNull();
    await page.keyboard.press("ControlOrMeta+z");
    expect(await codeOf(page)).toBe(before);
  });

  test("a suggestion shrinks as it is typed, and goes when the typing parts from it", async () => {
    const { page } = await openWithSuggestion("total");
    await page.keyboard.type("to");
    await expect.poll(() => ghostOf(page)).toBe("tal");
    await page.keyboard.type("p");
    await expect.poll(() => ghostOf(page)).toBeNull();
  });

  test("a move of the cursor drops the suggestion, and asks at the new place", async () => {
    const { page, scribe } = await openWithSuggestion("total");
    await page.keyboard.press("ArrowLeft");
    expect(await ghostOf(page)).toBeNull();
    await scribe.suggest("return", "ed");
    await expect.poll(() => ghostOf(page)).toBe("ed");
  });

  test("the next keystroke hangs up on the request before it, and so does Escape", async () => {
    const { page, scribe } = await openWithSuggestion("total");
    await page.keyboard.type("a");
    const first = await scribe.asked("return a");
    await page.keyboard.type("b");
    const second = await scribe.asked("return ab");
    await expect.poll(() => first.signal.aborted).toBe(true);
    expect(second.signal.aborted).toBe(false);
    await page.keyboard.press("Escape");
    await expect.poll(() => second.signal.aborted).toBe(true);
    expect(await page.getByRole("alert").allInnerTexts()).not.toContainEqual(expect.stringMatching(/\S/));
  });

  test("the keyboard leaves the editor, and reaches an earlier suggestion's prompt", async () => {
    const { page, scribe } = await openWithSuggestion("first");
    await page.keyboard.type("x");
    await scribe.suggest("return x", "second");
    await expect.poll(() => promptOf(page).textContent()).toBe("before second");
    for (const key of ["Escape", "Tab", "Tab", "Enter"]) await page.keyboard.press(key);
    await expect.poll(() => promptOf(page).textContent()).toBe("before first");
    expect(await codeOf(page)).toContain("return x\n");
    await page.keyboard.press("Tab");
    expect(await hasFocus(promptOf(page))).toBe(true);
  });

  test("a touch screen accepts with a button", async () => {
    const { page } = await openWithSuggestion("total", { hasTouch: true });
    await page.getByRole("button", { name: "Accept" }).tap();
    expect(await codeOf(page)).toContain("return total\n");
    expect(await hasFocus(editorOf(page))).toBe(true);
  });

  test("edits outlast a look at the other file and at another view", async () => {
    const { page } = await openWithSuggestion("total");
    await page.keyboard.type("mine");
    await page.getByRole("button", { name: "cart.ts" }).click();
    await expect.poll(() => codeOf(page)).toContain("class Cart");
    await page.getByRole("link", { name: "Connect" }).click();
    await editorOf(page).waitFor({ state: "hidden" });
    await page.goBack();
    await page.getByRole("button", { name: "series.py" }).click();
    await expect.poll(() => codeOf(page)).toContain("return mine\n");
  });
});
