import type { Token } from "node-llama-cpp";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { Sampler } from "../../worker/sampling/sampler.ts";
import { ask, sharedWorker, tokenize, watchEngine } from "./tiny-worker.ts";

const worker = await sharedWorker();
const prefix = 'a = "🎉🎉';

/** Makes the model write `output`, and then end. No real one would on demand. */
async function dictate(output: string | number[], beforeDraw?: (position: number) => void) {
  const tokens = typeof output === "string" ? await tokenize(worker, output) : output;
  const { draw } = Object.getOwnPropertyDescriptors(Sampler.prototype);
  const spy = vi.spyOn(Sampler.prototype, "draw").mockImplementation(function (this: Sampler, _, seed, position) {
    beforeDraw?.(position);
    return draw.value?.call(this, { token: tokens[position] as Token }, seed, position);
  });
  onTestFinished(() => spy.mockRestore());
}

describe.each([true, false])("with stream %s", (stream) => {
  test("a character that is split across tokens comes whole or not at all", async () => {
    await dictate("🎉é");
    const texts = [];
    for (const maxTokens of [1, 2, 3, 4, 5, 6]) texts.push((await ask(worker, { prefix, stream, maxTokens })).text);
    expect(texts).toEqual(["", "", "", "🎉", "🎉", "🎉é"]);
  });

  test("bytes that make no character are dropped", async () => {
    await dictate([0xf0, 0x9f, 0x61, 0x89, 0x62]);
    expect((await ask(worker, { prefix, stream })).text).toBe("ab");
  });

  test("a stop string ends the decoding", async () => {
    await dictate("x\ndef never_written(): pass");
    const engine = watchEngine();
    const { text, finish } = await ask(worker, { prefix, stream, stop: ["\ndef "], maxTokens: 100 });
    expect({ text, finish }).toEqual({ text: "x", finish: { reason: "stop", stopString: "\ndef " } });
    expect(engine.steps.length).toBeLessThan(6);
  });
});

test("a streamed answer comes token by token, and an unstreamed one whole", async () => {
  await dictate("123");
  expect((await ask(worker, { prefix })).pieces).toEqual(["1", "2", "3"]);
  expect((await ask(worker, { prefix, stream: false })).pieces).toEqual(["123"]);
});

test.each(["<|file_sep|>", "<|fim_pad|>", "<|fim_prefix|>", "<|endoftext|>"])(
  "the token %s ends the answer",
  async (marker) => {
    await dictate(`1\n${marker}b.py`);
    expect(await ask(worker, { prefix })).toMatchObject({ text: "1\n", finish: { reason: "end" } });
  },
);

test("endless repetition frees the slot", async () => {
  await dictate("\n\t".repeat(1000));
  const { finish, usage } = await ask(worker, { prefix, maxTokens: 2000 });
  expect(finish.reason).toBe("end");
  expect(usage.outputTokens).toBeLessThan(200);
  await expect.poll(() => worker.busySlots).toBe(0);
});

test("half a surrogate pair is served", async () => {
  await dictate("1");
  expect((await ask(worker, { prefix: `\udf89${prefix}`, suffix: "\ud83c" })).text).toBe("1");
});

describe("t_max_predict_ms", () => {
  /** The clock stands still, but for one leap past the limit just before token `late`. */
  async function answerWithLeap(output: string, late: number) {
    const startMs = performance.now();
    const clock = vi.spyOn(performance, "now").mockReturnValue(startMs);
    onTestFinished(() => clock.mockRestore());
    await dictate(output, (position) => position === late && clock.mockReturnValue(startMs + 200));
    const { text, finish } = await ask(worker, { prefix, maxPredictMs: 100, maxTokens: 100 });
    return [text, finish.reason];
  }

  test("ends with the first token after it that holds a line break, and keeps that token whole", async () => {
    expect(await answerWithLeap("1\n23\n\n4\n5", 2)).toEqual(["1\n23\n\n", "limit"]);
  });

  test("never cuts a single line", async () => {
    expect(await answerWithLeap("12345", 1)).toEqual(["12345", "end"]);
  });

  test("does not count the time up to the first token", async () => {
    expect(await answerWithLeap("1\n2\n3", 0)).toEqual(["1\n2\n3", "end"]);
  });
});
