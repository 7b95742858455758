import { once } from "node:events";
import { get } from "node:http";
import { expect, test } from "vitest";
import { as, ask, keysFileOf, openGateway } from "../access/gateway.ts";

const BROWSER = { accept: "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8" };

test.each(["*/*", "application/json", "text/plain", "application/json, text/plain, */*"])(
  "a client that accepts %s hears that Ollama is running",
  async (accept) => {
    const response = await fetch(await openGateway({}), { headers: { accept } });
    expect(await response.text()).toBe("Ollama is running");
    expect(response.headers.get("vary")).toBe("Accept");
  },
);

test("a browser gets the page and its files without a key, under a policy that allows only this gateway", async () => {
  const url = await openGateway({ keysFile: await keysFileOf({ name: "ada" }) });
  const page = await fetch(url, { headers: BROWSER });
  const files = [...(await page.text()).matchAll(/(?:href|src)="(.*?)"/g)].map(([, path]) => fetch(`${url}/${path}`));
  expect(files).toHaveLength(3);
  for (const { status, headers } of [page, ...(await Promise.all(files))]) {
    expect(status).toBe(200);
    expect(headers.get("content-security-policy")).toMatch(/^default-src 'none'(; [a-z-]+ '(self|none|script)')+$/);
    expect(headers.get("x-content-type-options")).toBe("nosniff");
  }
});

test("asking for HTML opens no other route", async () => {
  const url = await openGateway({ keysFile: await keysFileOf({ name: "ada" }) });
  expect((await fetch(url)).status).toBe(401);
  for (const path of ["/fleet", "/props"]) expect((await fetch(url + path, { headers: BROWSER })).status).toBe(401);
});

test.each(["/page", "/page/missing.js", "/page/..%2f..%2fpackage.json"])("%s is not found", async (path) => {
  expect((await fetch((await openGateway({})) + path)).status).toBe(404);
});

test("the bundled libraries keep their licences", async () => {
  const notices = await (await fetch(`${await openGateway({})}/page/notices.txt`)).text();
  for (const name of ["preact", "@codemirror/view", "style-mod"]) {
    expect(notices.split(/^-+$/m).find((notice) => notice.trim().startsWith(`${name} `))).toMatch(/Copyright/);
  }
});

test("without keys, the fleet is not told to another site or under another name", async () => {
  const url = await openGateway({});
  for (const headers of [{ origin: "https://other.test" }, { host: "other.test" }]) {
    const [response] = await once(get(`${url}/fleet`, { headers }), "response");
    expect(response.resume().statusCode).toBe(403);
  }
});

test("the fleet's report counts a request, and holds neither its code nor its key's name", async () => {
  const url = await openGateway({ keysFile: await keysFileOf({ name: "ada" }, { name: "grace" }) });
  await ask(url, as("grace"), { prompt: "trade_secret" });
  const report = async () => (await fetch(`${url}/fleet`, { headers: as("ada") })).text();
  await expect.poll(async () => JSON.parse(await report()).pools[0].overall.warmShare).toBe(0);
  expect(await report()).not.toMatch(/trade_secret|grace/);
});
