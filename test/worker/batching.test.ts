import { expect, test } from "vitest";
import { code } from "./code.ts";
import { ask, newOwner, ownWorker, sharedWorker, startEndless, watchEngine } from "./tiny-worker.ts";

const worker = await sharedWorker(["--slots", "8"]);
const prompts = Array.from({ length: 8 }, (_, file) => code(5, file));

test("eight requests run side by side, and each gets the answer that it gets alone", async () => {
  const alone = [];
  for (const plain of prompts) alone.push((await ask(worker, { plain, maxTokens: 4 })).text);
  const engine = watchEngine();
  const together = await Promise.all(prompts.map((plain) => ask(worker, { plain, maxTokens: 40 })));
  expect(together.map(({ pieces }) => pieces.slice(0, 4).join(""))).toEqual(alone);
  expect(engine.steps.map((step) => step.map(({ slot }) => slot))).toContainEqual([0, 1, 2, 3, 4, 5, 6, 7]);
});

test("a request joins a running batch, and leaves while the other goes on", async () => {
  const endless = await startEndless(worker, { plain: "a" });
  const engine = watchEngine();
  expect((await ask(worker, { plain: "b" })).usage.outputTokens).toBe(8);
  expect(engine.steps.filter((step) => step.length === 2).length).toBeGreaterThanOrEqual(7);
  const texts = endless.texts();
  await expect.poll(() => endless.texts()).toBeGreaterThan(texts);
  expect(worker.busySlots).toBe(1);
});

test("a long prompt is read in chunks, with the other requests' tokens in between", async () => {
  await startEndless(worker, { plain: "a" });
  const engine = watchEngine();
  await ask(worker, { plain: code(100), maxTokens: 1 });
  const kinds = engine.steps.map((step) => (step.some(({ tokens }) => tokens.length > 32) ? "chunk" : "decode"));
  expect(kinds.filter((kind) => kind === "chunk").length).toBeGreaterThan(2);
  expect(kinds.join(" ")).not.toContain("chunk chunk");
});

test("suggestions in scattered slots are moved only once they have gone on for long", async () => {
  const spread = await ownWorker(["--slots", "3"]);
  const suggest = (file, typed, maxTokens) =>
    ask(spread, { owner: `${file}`, prefix: code(5, file) + typed, maxTokens, sampling: { ignoreEnd: true } });
  for (const file of [0, 1, 2]) await suggest(file, "", 1);
  const engine = watchEngine();
  const lastBatchOf = async (typed, maxTokens) => {
    await Promise.all([0, 2].map((file) => suggest(file, typed, maxTokens)));
    return engine.steps.findLast((step) => step.length === 2).map(({ slot }) => slot);
  };
  expect(await lastBatchOf("Z", 8)).toEqual([0, 2]);
  expect(await lastBatchOf("Q", 30)).toEqual([0, 1]);
});

test("requests in scattered slots are moved next to each other, with their answers unchanged", async () => {
  const owner = newOwner();
  const engine = watchEngine();
  // Each is put in the slot that its prompt has warmed.
  await Promise.all(prompts.map((plain) => ask(worker, { plain, owner, maxTokens: 0 })));
  const firstTokens = (slot: number) => engine.steps.flat().find((run) => run.slot === slot)?.tokens ?? [];
  const scattered = [0, 2, 4, 7].map((slot) => ({ plain: firstTokens(slot), maxTokens: 12 }));
  engine.steps.length = 0;

  const answers = await Promise.all(scattered.map((request) => ask(worker, { ...request, owner })));
  const batches = engine.steps.map((step) => step.map(({ slot }) => slot));
  expect([batches[0], batches.at(-1)]).toEqual([
    [0, 1, 2, 3],
    [0, 1, 2, 3],
  ]);
  for (const { usage } of answers) expect(usage.cachedTokens).toBe(usage.promptTokens - 1);
  for (const [index, request] of scattered.entries())
    expect(answers[index]?.text).toBe((await ask(worker, request)).text);
});
