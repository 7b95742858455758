import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Page } from "playwright-core";
import { beforeAll, expect, onTestFinished } from "vitest";

/** Leads to this machine. Unlike localhost, a browser does not take it for a secure place. */
export const TEAM_HOST = "gateway.test";

const FLAGS = [
  "--disable-gpu",
  "--disable-quic",
  "--no-proxy-server",
  `--host-resolver-rules=MAP ${TEAM_HOST} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1`,
];
const NEEDED = "The page's tests need chromium on PATH, or CHROMIUM set to the path of a Chrome.";

const executablePath =
  process.env.CHROMIUM ??
  process.env.PATH?.split(delimiter)
    .map((folder) => join(folder, "chromium"))
    .find(existsSync);

/** For `skipIf`. Never true under CI, where the launch fails instead. */
export const chromiumMissing = !executablePath && !process.env.CI;
if (chromiumMissing) console.warn(`Skipped: ${NEEDED}`);

/**
 * One browser for a suite. Its test fails if a page asks for anything outside its own folder, throws, or breaks its
 * policy.
 */
export function useChromium() {
  let browser: Browser;
  beforeAll(async () => {
    if (!executablePath) throw new Error(NEEDED);
    browser = await chromium.launch({ executablePath, args: FLAGS });
    return () => browser.close();
  });

  return async function open(url: string, options?: BrowserContextOptions): Promise<Page> {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const faults: string[] = [];
    const folder = new URL(".", url).href;
    page.on("request", (request) => request.url().startsWith(folder) || faults.push(request.url()));
    page.on("pageerror", (error) => faults.push(error.message));
    // The browser also logs each refusal that a test brings about.
    page.on(
      "console",
      (message) => message.text().startsWith("Failed to load resource") || faults.push(message.text()),
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

export const editorOf = (page: Page) => page.getByRole("textbox", { name: "Code" });
export const promptOf = (page: Page) => page.getByRole("group", { name: "The prompt" });

/** Null while there is none. */
export const ghostOf = async (page: Page) => (await page.locator(".ghost").allTextContents())[0] ?? null;

/** What the editor holds, without the suggestion. */
export const codeOf = (page: Page) =>
  page.locator(".cm-line").evaluateAll((lines) =>
    lines
      .map((line) =>
        [...line.childNodes]
          .filter((node) => !(node as Element).matches?.(".ghost"))
          .map((node) => node.textContent)
          .join(""),
      )
      .join("\n"),
  );

export const hasFocus = (locator: ReturnType<Page["locator"]>) =>
  locator.evaluate((element) => element.matches(":focus"));

/** What the clipboard holds, by pasting it in another tab. */
export async function pasted(page: Page): Promise<string> {
  const tab = await page.context().newPage();
  await tab.setContent("<textarea></textarea>");
  await tab.locator("textarea").press("ControlOrMeta+v");
  return tab
    .locator("textarea")
    .inputValue()
    .finally(() => tab.close());
}
