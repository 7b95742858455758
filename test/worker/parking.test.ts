import { existsSync, readdirSync, readlinkSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import type { Worker } from "../../worker/worker.ts";
import { code } from "./code.ts";
import { ask, ownWorker, startTinyWorker, watchEngine } from "./tiny-worker.ts";

/** This process's open files in the memory volume. A tiny model's cache is 1 KB a token. */
function parkedFiles() {
  return readdirSync("/proc/self/fd")
    .map((descriptor) => `/proc/self/fd/${descriptor}`)
    .filter((path) => existsSync(path) && readlinkSync(path).startsWith("/dev/shm/"))
    .map((path) => statSync(path));
}

const type = (worker: Worker, file: number, typed: string, { owner = "team", lines = 15 } = {}) =>
  ask(worker, { owner, prefix: code(lines, file) + typed, suffix: "\n", maxTokens: 4 });

describe.skipIf(process.platform !== "linux")("with more editors than slots", () => {
  const files = [0, 1, 2, 3, 4, 5, 6, 7];

  test("all stay warm, get the answers of a cold worker, and share nothing with another owner", async () => {
    const worker = await ownWorker(["--slots", "2"]);
    for (const file of files) await type(worker, file, "a");
    for (const file of files) {
      const warm = await type(worker, file, "aZ");
      const cold = await type(worker, file, "aZ", { owner: `stranger ${file}` });
      expect(warm.computedTokens).toBeLessThan(6);
      expect(cold).toMatchObject({ text: warm.text, usage: { cachedTokens: 0 } });
    }
  });

  test("the parked caches keep within --cache-mb, have no name, and go with the worker", async () => {
    const worker = await startTinyWorker(["--slots", "1", "--cache-mb", "1"]);
    const typeAs = (file, typed) => type(worker, file, typed, { owner: `${file}` });
    for (const file of files) await typeAs(file, "a");
    const parked = parkedFiles();
    const [recent, evicted] = [await typeAs(6, "aZ"), await typeAs(0, "aZ")];
    await worker.close();

    expect(parked.length).toBeGreaterThan(1);
    expect(parked.reduce((sum, { size }) => sum + size, 0)).toBeLessThanOrEqual(2 ** 20);
    expect(parked.filter(({ nlink }) => nlink > 0)).toEqual([]);
    expect(recent.computedTokens).toBeLessThan(6);
    expect(evicted.computedTokens).toBeGreaterThan(150);
    expect(parkedFiles()).toEqual([]);
  });

  test("the slot that a moved cache leaves goes to the next editor, so that no one else loses theirs", async () => {
    const worker = await ownWorker(["--slots", "4"]);
    const write = (file, maxTokens) => ask(worker, { owner: `${file}`, plain: code(15, file), maxTokens });
    for (const file of [0, 1, 2, 3]) await write(file, 1);
    // The last moves next to the first, where the second was.
    await Promise.all([write(0, 12), write(3, 12)]);
    const engine = watchEngine();
    expect((await write(1, 1)).computedTokens).toBe(1);
    await write(2, 1);
    expect(engine.steps.flat().map(({ slot }) => slot)).toEqual([3, 2]);
  });

  test("an editor stays warm when a prompt too short to copy moves into its slot", async () => {
    const worker = await ownWorker(["--slots", "3"]);
    const write = (plain, maxTokens) => ask(worker, { owner: plain, plain, maxTokens });
    for (const plain of ["aaa", code(15), "bbb"]) await write(plain, 1);
    await Promise.all([write("aaa", 12), write("bbb", 12)]);
    expect((await write(code(15), 1)).computedTokens).toBe(1);
  });

  test("prompts that never come again take little of that room, and editors who do come again stay warm", async () => {
    const worker = await ownWorker(["--slots", "1", "--cache-mb", "4"]);
    const editors = Array.from({ length: 12 }, (_, file) => file);
    for (const file of editors) await type(worker, file, "a");
    expect(worker.parkedBytes).toBeLessThan(2 ** 20);
    for (const file of editors) await type(worker, file, "aZ");
    for (const file of editors) expect((await type(worker, file, "aZq")).computedTokens).toBeLessThan(6);
  });

  test("so do the files that one person has typed in and left, while each of several people stays warm", async () => {
    const worker = await ownWorker(["--slots", "1", "--cache-mb", "4"]);
    for (const file of files) for (const typed of ["a", "aZ"]) await type(worker, file, typed);
    expect(worker.parkedBytes).toBeLessThan(2 ** 19);
    for (const file of files) await type(worker, file, "a", { owner: `${file}` });
    for (const file of files)
      expect((await type(worker, file, "aZ", { owner: `${file}` })).computedTokens).toBeLessThan(6);
  });

  test("a cache that is back in a slot is no longer parked", async () => {
    const worker = await ownWorker(["--slots", "1"]);
    for (const [turn, file] of [0, 1, 0].entries()) await type(worker, file, `${turn}`, { owner: `${file}` });
    expect(parkedFiles()).toHaveLength(1);
  });

  test("the places that parked editors have since left take little room", async () => {
    const worker = await ownWorker(["--slots", "8", "--cache-mb", "8"]);
    const write = (owner, plain) => ask(worker, { owner: `${owner}`, plain, maxTokens: 1 });
    for (const editor of files) await write(editor, code(15) + code(20, 1));
    // Too short to be parked themselves.
    for (const stranger of files) await write(`stranger ${stranger}`, "a");
    expect(parkedFiles()).toHaveLength(8);
    for (const editor of files) await write(editor, code(15) + code(20, 2));
    expect(parkedFiles()).toHaveLength(1);
  });

  test("a parked editor stays warm when another with the same key starts from its cache", async () => {
    const worker = await ownWorker(["--slots", "1", "--cache-mb", "4"]);
    const write = (owner, plain) => ask(worker, { owner, plain, maxTokens: 1 });
    const [first, second] = [1, 2].map((file) => code(15) + code(20, file));
    // Coming back shows that the first is needed.
    for (const plain of [first, code(15, 3), first]) await write("team", plain);
    await write("stranger", code(15, 4));
    expect((await write("team", second)).usage.cachedTokens).toBeGreaterThan(150);
    for (const file of [5, 6, 7]) await write("stranger", code(15, file));
    expect((await write("team", first)).computedTokens).toBe(1);
  });

  test("it also stays warm when that other editor is then moved to another slot", async () => {
    const worker = await ownWorker(["--slots", "3"]);
    const write = (owner, plain, maxTokens = 1) => ask(worker, { owner, plain, maxTokens });
    const long = code(15) + code(20, 1);
    await write("team", long);
    for (const owner of ["a", "b", "c"]) await write(owner, code(15));
    // The slots are now c's, a's and b's. With a's the warmer, the short prompt takes b's, and moves next to c's.
    await write("a", code(15));
    await Promise.all([write("c", code(15), 12), write("team", code(15), 12)]);
    expect((await write("team", long)).computedTokens).toBe(1);
  });

  test("with room for only one, the cache that is wanted is not evicted by the one that it replaces", async () => {
    const worker = await ownWorker(["--slots", "1", "--cache-mb", "1"]);
    for (const file of [0, 1]) await type(worker, file, "a", { lines: 55 });
    expect((await type(worker, 0, "aZ", { lines: 55 })).computedTokens).toBeLessThan(6);
  });

  test("a cache beyond --cache-mb is not kept, and its editor is served cold", async () => {
    const worker = await ownWorker(["--slots", "1", "--cache-mb", "1", "--prefix-tokens", "2000"]);
    for (const file of [0, 1]) await type(worker, file, "a", { lines: 100 });
    expect(parkedFiles()).toEqual([]);
    expect((await type(worker, 0, "aZ", { lines: 100 })).computedTokens).toBeGreaterThan(1000);
  });
});
