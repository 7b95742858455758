import { expect, test, vi } from "vitest";
import { Pace } from "../../worker/loop/pace.ts";
import { ask, newOwner, ownWorker, startEndless, watchEngine } from "./tiny-worker.ts";

const tokens = (count) => Array.from({ length: count }, (_, index) => 65 + (index % 26));

test("a chunk is one tile until the device has been measured, and then as long as its company allows", () => {
  const pace = new Pace(512, true);
  const chunks = () => ["alone", "shared", "crowding"].map((company) => pace.chunkTokens(2000, company));
  expect(chunks()).toEqual([64, 64, 64]);
  pace.recordChunk(64, 192);
  expect(chunks()).toEqual([320, 128, 64]);
});

test("a prompt has the worker to itself until two jobs overlap, even those of one key", async () => {
  const worker = await ownWorker();
  const owner = newOwner();
  const chunkTokens = vi.spyOn(Pace.prototype, "chunkTokens");
  const companyOf = async (prefix) => {
    await ask(worker, { owner, prefix: prefix.repeat(100) });
    return chunkTokens.mock.lastCall[1];
  };
  expect([await companyOf("a"), await companyOf("b")]).toEqual(["alone", "alone"]);
  const other = await startEndless(worker, { owner, plain: "c" });
  expect(await companyOf("d")).toBe("shared");
  await other.hangUp();
  expect(await companyOf("e")).toBe("shared");
  chunkTokens.mockRestore();
});

test.each([
  [20, 20],
  [40, 64],
  [70, 70],
])("%i new tokens are computed as %i, with the answer that a cold worker gives", async (added, computed) => {
  const worker = await ownWorker();
  const owner = newOwner();
  await ask(worker, { owner, plain: tokens(100), maxTokens: 0 });
  const engine = watchEngine();
  const warm = await ask(worker, { owner, plain: tokens(100 + added) });
  expect(engine.steps[0][0].tokens).toHaveLength(computed);
  expect(warm.text).toBe((await ask(worker, { plain: tokens(100 + added) })).text);
});
