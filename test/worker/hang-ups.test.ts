import { setImmediate } from "node:timers/promises";
import { expect, test, vi } from "vitest";
import { Slot } from "../../worker/slots/slot.ts";
import { code } from "./code.ts";
import { ask, newOwner, ownWorker, sharedWorker, startEndless, startTinyWorker, watchEngine } from "./tiny-worker.ts";

const worker = await sharedWorker(["--slots", "1"]);
const slotsAreFree = () => expect.poll(() => worker.busySlots).toBe(0);

test("a hang-up during prefill stops it within one chunk, which the next request can use", async () => {
  const request = { plain: code(100), owner: newOwner() };
  const connection = new AbortController();
  const engine = watchEngine(() => connection.abort("gone"));
  await expect(ask(worker, { ...request, signal: connection.signal })).rejects.toBe("gone");
  await slotsAreFree();
  expect(engine.steps).toHaveLength(1);

  const chunkTokens = engine.tokens().length;
  const { usage } = await ask(worker, request);
  expect(usage.cachedTokens).toBe(chunkTokens);
  expect(chunkTokens).toBeLessThan(usage.promptTokens / 2);
});

test("of 20 waiting requests with 19 hung up, only the survivor runs", async () => {
  const owner = newOwner();
  const busy = await startEndless(worker, { plain: "a", owner });
  const engine = watchEngine();
  // The model never writes the bytes from 200 up, so each tells of one request.
  const connections = Array.from({ length: 20 }, () => new AbortController());
  const outcomes = Promise.allSettled(
    connections.map(({ signal }, index) =>
      ask(worker, { plain: [200 + index], owner, signal, stream: index % 2 === 0 }),
    ),
  );
  await expect.poll(() => engine.steps.length).toBeGreaterThan(2);
  for (const connection of connections.toSpliced(13, 1)) connection.abort();
  await busy.hangUp();

  expect((await outcomes).flatMap(({ status }, index) => (status === "fulfilled" ? index : []))).toEqual([13]);
  expect(engine.tokens().filter((token) => token >= 200 && token < 220)).toEqual([213]);
});

test("a shared run goes on for the request that stays", async () => {
  const request = { prefix: code(10), owner: newOwner() };
  const connection = new AbortController();
  const leaver = ask(worker, { ...request, signal: connection.signal, onText: () => connection.abort("gone") });
  const [left, stayed] = await Promise.all([leaver.catch((reason: unknown) => reason), ask(worker, request)]);
  expect(left).toBe("gone");
  expect(stayed.text).toBe((await ask(worker, { prefix: code(10) })).text);
});

test("1,000 cycles of request and hang-up leave every slot free", async () => {
  const busyWorker = await ownWorker(["--slots", "4", "--context-size", "512"]);
  const engine = watchEngine();
  const editor = async (file: number) => {
    for (let cycle = 0; cycle < 200; cycle++) {
      const connection = new AbortController();
      const hangUp = () => connection.abort("gone");
      const request = {
        prefix: code(4, file) + cycle,
        owner: `${file % 2}`,
        maxTokens: 400,
        signal: connection.signal,
      };
      const outcome = ask(busyWorker, { ...request, onText: hangUp }).catch((reason: unknown) => reason);
      // At once, while it waits or is read, or at its first token.
      if (cycle % 3 === 1) await setImmediate();
      if (cycle % 3 < 2) hangUp();
      expect(await outcome).toBe("gone");
    }
  };
  await Promise.all([0, 1, 2, 3, 4].map(editor));
  await expect.poll(() => busyWorker.busySlots).toBe(0);

  await Promise.all(["a", "b", "c", "d"].map((plain) => ask(busyWorker, { plain })));
  expect(engine.steps.at(-1)).toHaveLength(4);
});

test("a failed step fails its request, and the next one is served", async () => {
  const expected = await ask(worker, { plain: "a" });
  const spy = vi.spyOn(Slot.prototype, "evaluate").mockRejectedValueOnce(new Error("the device is lost"));
  await expect(ask(worker, { plain: "a" })).rejects.toMatchObject({ code: "failed" });
  spy.mockRestore();
  expect((await ask(worker, { plain: "a" })).text).toBe(expected.text);
});

test("a worker that is closed fails its running and its later requests", async () => {
  const closing = await startTinyWorker(["--slots", "1"]);
  const failureOf = (answer: Promise<unknown>) => answer.catch((error: unknown) => error);
  const running = failureOf(ask(closing, { plain: "a", maxTokens: Infinity }));
  await closing.close();
  expect(await running).toMatchObject({ code: "unavailable" });
  const later = await Promise.race([failureOf(ask(closing, { plain: [65] })), setImmediate("still waiting")]);
  expect(later).toMatchObject({ code: "unavailable" });
});
