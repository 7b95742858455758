import { once } from "node:events";
import { createServer, request } from "node:http";
import type { AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { describe, expect, onTestFinished, test } from "vitest";
import { editKeys } from "../../../gateway/access/keys-file.ts";
import { keysFileOf } from "../../access/gateway.ts";
import { chromiumMissing, codeOf, editorOf, ghostOf, hasFocus, TEAM_HOST, useChromium } from "./browser.ts";
import { openScribe } from "./scribe.ts";

/** Serves `gateway` under /tools/midfill/. */
async function startProxy(gateway: string): Promise<string> {
  const proxy = createServer((incoming, outgoing) => {
    const { method, headers, url = "" } = incoming;
    const onward = request(gateway + url.slice("/tools/midfill".length), { method, headers }, (reply) =>
      reply.pipe(outgoing.writeHead(reply.statusCode ?? 502, reply.headers)),
    );
    pipeline(incoming, onward, (error) => error && outgoing.destroy());
  }).listen(0, "127.0.0.1");
  await once(proxy, "listening");
  onTestFinished(() => proxy.close().closeAllConnections());
  return `http://127.0.0.1:${(proxy.address() as AddressInfo).port}/tools/midfill`;
}

describe.skipIf(chromiumMissing)("access to the page", () => {
  const open = useChromium();

  test("with keys on, Fleet asks for one, refuses a wrong one, and keeps the right one until told to forget it", async () => {
    const { url } = await openScribe({ keysFile: await keysFileOf({ name: "ada" }) });
    const page = await open(`${url}/#fleet`);
    const field = page.getByLabel("Key");
    const pool = page.getByRole("region", { name: "Pool default" });
    await expect.poll(() => hasFocus(field)).toBe(true);
    expect(await page.content()).not.toContain("Puppet");

    await page.keyboard.type("a guess\n");
    await page.getByRole("alert").getByText("That key is not valid").waitFor();
    await field.fill(" secret of ada ");
    await field.press("Enter");
    await pool.waitFor();
    await page.reload();
    await pool.waitFor();
    expect(await page.context().storageState()).toEqual({ cookies: [], origins: [] });
    expect(page.url() + (await page.content())).not.toContain("secret");

    await page.getByRole("button", { name: "Forget my key" }).click();
    await field.waitFor();
    expect(await page.evaluate(() => JSON.stringify(sessionStorage))).not.toContain("secret");
  });

  test("Try completes with a key, and loses no code when that is revoked", async () => {
    const keysFile = await keysFileOf({ name: "ada" }, { name: "grace" });
    const { url, scribe } = await openScribe({ keysFile });
    const page = await open(url.replace("127.0.0.1", TEAM_HOST));
    const field = page.getByLabel("Key");
    await field.fill("secret of ada");
    await field.press("Enter");
    await scribe.suggest("return ", "total");
    await expect.poll(() => ghostOf(page)).toBe("total");
    await page.keyboard.press("Tab");

    await editKeys(keysFile, (keys) => keys.filter(({ name }) => name !== "ada"));
    await field.fill("secret of grace");
    await field.press("Enter");
    await editorOf(page).waitFor();
    await scribe.suggest("return total", "s");
    await expect.poll(() => ghostOf(page)).toBe("s");
    expect(await codeOf(page)).toContain("return total\n");
  });

  test("without keys and under another name, it shows the gateway's remedy", async () => {
    const { url } = await openScribe();
    const page = await open(`${url.replace("127.0.0.1", TEAM_HOST)}/#fleet`);
    expect(await page.getByRole("alert").innerText()).toMatch(/localhost only.*--keys-file/);
  });

  test("behind a proxy it works under any path, and puts that path in the settings", async () => {
    const { url, scribe } = await openScribe();
    const proxied = await startProxy(url);
    const page = await open(`${proxied}/`);
    await scribe.suggest("return ", "total");
    await expect.poll(() => ghostOf(page)).toBe("total");
    await page.getByRole("link", { name: "Connect" }).click();
    expect(await page.getByRole("article").innerText()).toContain(`'${proxied}/infill'`);
  });

  test("it says when the gateway is out of reach, and recovers by itself", async () => {
    const page = await open(`${(await openScribe()).url}/#fleet`);
    await page.getByRole("status").getByText("1 worker").waitFor();
    await page.context().setOffline(true);
    await page.getByRole("alert").getByText("The gateway does not answer").waitFor();
    await page.context().setOffline(false);
    await page.getByRole("region", { name: "Pool default" }).waitFor();
    expect(await page.getByRole("alert").count()).toBe(0);
  });
});
