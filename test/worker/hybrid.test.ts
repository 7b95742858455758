import { TokenMeter } from "node-llama-cpp";
import { expect, onTestFinished, test, vi } from "vitest";
import { code, codeLines } from "./code.ts";
import { ask, askAll, newOwner, type Request, sharedWorker } from "./tiny-worker.ts";

const worker = await sharedWorker(["--slots", "2"], { architecture: "qwen35" });
const suffix = `\n${code(5, 1)}`;
/** The cursor's line, and the four tokens of the answer. */
const ONE_LINE = 32;

/** Counts in the engine itself, which rereads a prompt by itself when it is asked to rewind without a checkpoint. */
async function metered(request: Request) {
  const meter = vi.spyOn(TokenMeter.prototype, "useTokens");
  onTestFinished(() => meter.mockRestore());
  meter.mockClear();
  const { text } = await ask(worker, { suffix, maxTokens: 4, ...request });
  return { text, engineTokens: meter.mock.calls.reduce((sum, [tokens]) => sum + tokens, 0) };
}

test("a keystroke computes only its line, and gets the answer that a cold worker gives", async () => {
  const owner = newOwner();
  const first = await metered({ owner, prefix: `${code(15)}a = 1` });
  expect(first.engineTokens).toBeGreaterThan(200);
  for (const typed of ["a = 1Z", "a = 1Z + na", "a = Z"]) {
    const prefix = code(15) + typed;
    const [warm, cold] = [await metered({ owner, prefix }), await metered({ prefix })];
    expect(warm.engineTokens).toBeLessThan(ONE_LINE);
    expect(warm.text).toBe(cold.text);
  }
});

test("so does a keystroke in the first word of any line", async () => {
  const costs = [];
  for (let lines = 10; lines < 22; lines++) {
    const owner = newOwner();
    await metered({ owner, prefix: `${code(lines)}r` });
    costs.push((await metered({ owner, prefix: `${code(lines)}v` })).engineTokens);
  }
  expect(costs.filter((tokens) => tokens >= ONE_LINE)).toEqual([]);
});

test("the context files are read once, however many lines are typed", async () => {
  const request = { owner: newOwner(), files: [{ path: "a.js", text: code(80, 2) }] };
  let prefix = code(3);
  expect((await metered({ ...request, prefix })).engineTokens).toBeGreaterThan(900);
  for (const line of codeLines(20, 3)) {
    prefix += line;
    expect((await metered({ ...request, prefix: `${prefix}Z = 1` })).engineTokens).toBeLessThan(500);
  }
});

test("an editor whose cache was parked computes only its line, and gets the same answer", async () => {
  const owner = newOwner();
  const files = [0, 1, 2, 3];
  for (const file of files) await metered({ owner, prefix: `${code(15, file)}a = 1` });
  for (const typed of ["a = Z", "a = ZQ"]) {
    for (const file of files) {
      const prefix = code(15, file) + typed;
      const [warm, cold] = [await metered({ owner, prefix }), await metered({ prefix })];
      expect(warm.engineTokens).toBeLessThan(ONE_LINE);
      expect(warm.text).toBe(cold.text);
    }
  }
});

test("several choices leave the first one as it is alone", async () => {
  const request = { prefix: `${code(15)}a = 1`, suffix, maxTokens: 4, sampling: { temperature: 2, seed: 1 } };
  const choices = await askAll(worker, { ...request, choices: 3 });
  expect(new Set(choices.map(({ text }) => text)).size).toBe(3);
  expect(choices[0]?.text).toBe((await ask(worker, request)).text);
});
