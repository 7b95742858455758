import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { checkGateway } from "../../cli/check/check-gateway.ts";
import { freePort } from "../support/free-port.ts";
import { Midfill, startMidfill } from "../support/midfill.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { capturePrinted } from "./printed.ts";

const COMPLETION = '{"choices":[{"text":"a"}]}';
const failure = (message: string) => JSON.stringify({ error: { message } });

type Replies = Record<string, [status: number, body: string]>;

const WORKING: Replies = {
  "/health": [200, '{"status":"ok"}'],
  "/v1/models": [200, '{"data":[{"id":"coder"}]}'],
  "/v1/completions": [200, COMPLETION],
  stream: [200, `data: ${COMPLETION}\n\ndata: ${COMPLETION}\n\ndata: [DONE]\n\n`],
};

/** A gateway that takes the key `secret`, and works but for `faults`. */
async function mockGateway(faults: Replies = {}): Promise<string> {
  const server = createServer((request, response) => {
    let body = "";
    request.on("data", (chunk) => (body += chunk));
    request.on("end", () => {
      const route = body.includes('"stream":true') ? "stream" : `${request.url}`;
      const allowed = request.headers.authorization === "Bearer secret";
      const [status, reply] = allowed ? (faults[route] ?? WORKING[route] ?? [404, ""]) : [401, failure("No key")];
      response.writeHead(status).end(reply);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}`;
}

test("the command passes a real gateway, with no model of its own", async () => {
  const server = await startMidfill("serve", ["--model", await tinyModel(), "--gpu", "off", "--slots", "1"]);
  onTestFinished(async () => {
    await server.stop();
  });
  const check = new Midfill(["check", "--url", server.url], { MIDFILL_MODEL: "absent.gguf" });
  expect([await check.exited, check.stderr]).toEqual([0, ""]);
  expect(check.stdout).toMatch(/^Health +ok\nModels +\S+.*\nCompletion +(".*")\nStream +\1\n$/);
});

test("the command fails with the cause when nothing listens", async () => {
  const check = new Midfill(["check", "--url", `http://127.0.0.1:${await freePort()}`]);
  expect(await check.exited).toBe(1);
  expect(check.stderr).toMatch(/Health failed at .*ECONNREFUSED/);
});

test.each(["", "/", "/v1", "/v1/"])("an address that ends in %j is understood", async (ending) => {
  const printed = capturePrinted();
  await checkGateway((await mockGateway()) + ending, "secret");
  expect(printed()).toMatch(/Models +coder\nCompletion +"a"\nStream +"aa"/);
});

test.each<[string, Replies, RegExp]>([
  ["no worker", { "/health": [503, failure("No worker is up")] }, /^Health failed.*503: No worker is up$/],
  ["another program", { "/health": [200, "<html>Welcome</html>"] }, /^Health failed.*Welcome/],
  ["no model", { "/v1/models": [200, '{"data":[]}'] }, /^Models failed/],
  ["no choice", { "/v1/completions": [200, '{"choices":[]}'] }, /^Completion failed.*no suggestion/],
  ["a stream that is cut off", { stream: [200, `data: ${COMPLETION}\n\n`] }, /^Stream failed.*did not reach its end/],
  ["a failure in a stream", { stream: [200, `data: ${failure("It broke")}\n\n`] }, /^Stream failed.*It broke$/],
])("%s fails the check", async (_, faults, cause) => {
  capturePrinted();
  await expect(checkGateway(await mockGateway(faults), "secret")).rejects.toThrow(cause);
});

test("a missing key is named as the remedy", async () => {
  await expect(checkGateway(await mockGateway(), undefined)).rejects.toThrow(/401: No key.*--key/);
});

test("an address without a scheme is refused", async () => {
  await expect(checkGateway("localhost:8012", undefined)).rejects.toThrow("--url takes an address");
});

test("a key in the address is sent as a header, and never shown", async () => {
  capturePrinted();
  const url = await mockGateway();
  await checkGateway(url.replace("//", "//user:secret@"), undefined);
  await expect(checkGateway(url.replace("//", "//user:hunter2@"), undefined)).rejects.toThrow(/^(?!.*hunter2).*401/);
  await expect(checkGateway("user:hunter2@localhost", undefined)).rejects.toThrow(/^--url takes(?!.*hunter2)/);
});
