import type { Token } from "node-llama-cpp";
import { describe, expect, test } from "vitest";
import { toTask } from "../../gateway/params.ts";
import type { Sampling } from "../../queue/job.ts";
import type { ModelCard } from "../../queue/model-card.ts";
import { Biases } from "../../worker/sampling/biases.ts";
import { Sampler } from "../../worker/sampling/sampler.ts";
import { loadTokenizer } from "../support/engine.ts";

const { model, vocabulary } = await loadTokenizer({});
const END = "<|endoftext|>";
const tokenOf = (text: string) => vocabulary.tokenizeWithMarkers(text)[0] as Token;

const { sampling: UNCONSTRAINED } = toTask(
  {
    prompt: { kind: "continuation", pieces: [] },
    sampling: { topK: 0 },
    defaultTemperature: 1,
    limits: {},
    choices: 1,
  },
  { contextTokens: 8, vocabularySize: vocabulary.size } as ModelCard,
  { stream: false, maxTokens: 1 },
);

type Odds = Record<string, number>;

function drawer(odds: Odds, sampling: Partial<Sampling> = {}) {
  const sampler = new Sampler({ ...UNCONSTRAINED, ...sampling }, vocabulary, new Biases(model, vocabulary));
  const probabilities = new Map(Object.entries(odds).map(([text, probability]) => [tokenOf(text), probability]));
  return (seed: number, position: number) => sampler.draw({ probabilities }, seed, position);
}

/** How often each text is drawn, to one decimal. */
function shares(odds: Odds, sampling?: Partial<Sampling>): Odds {
  const draw = drawer(odds, sampling);
  const counts: Odds = {};
  for (let seed = 0; seed < 2000; seed++) {
    const token = draw(seed, 0)?.token;
    const text = token === undefined ? END : vocabulary.bytes(token);
    counts[text] = (counts[text] ?? 0) + 1;
  }
  return Object.fromEntries(Object.entries(counts).map(([text, count]) => [text, Math.round(count / 200) / 10]));
}

describe("of three tokens at 0.6, 0.3 and 0.1", () => {
  const odds = { b: 0.3, a: 0.6, c: 0.1 };

  test.each<[Partial<Sampling>, Odds]>([
    [{}, odds],
    [{ temperature: 0 }, { a: 1 }],
    [{ temperature: 0.5 }, { a: 0.8, b: 0.2, c: 0 }],
    [{ temperature: 1e-9 }, { a: 1 }],
    [{ topK: 1 }, { a: 1 }],
    [{ topK: 2 }, { a: 0.7, b: 0.3 }],
    [{ topP: 0 }, { a: 1 }],
    [{ topP: 0.65 }, { a: 0.7, b: 0.3 }],
    [{ topK: 2, topP: 0.65 }, { a: 1 }],
    [{ minP: 0.4 }, { a: 0.7, b: 0.3 }],
  ])("%j draws %j", (sampling, expected) => {
    expect(shares(odds, sampling)).toEqual(expected);
  });

  test("a seed gives the same draws again, which differ by position and from another seed's", () => {
    const drawn = (seed: number) => Array.from({ length: 30 }, (_, position) => drawer(odds)(seed, position)?.token);
    expect(drawn(1)).toEqual(drawn(1));
    expect(drawn(1)).not.toEqual(drawn(2));
    expect(new Set(drawn(1)).size).toBeGreaterThan(1);
  });

  test("log-probabilities are the model's own, whatever the sampling", () => {
    const piece = (text: "a" | "b") => ({ id: tokenOf(text), logprob: expect.closeTo(Math.log(odds[text])) });
    const { score } = drawer(odds, { topK: 1, temperature: 0.1, logprobs: 2 })(0, 0) ?? {};
    expect(score).toMatchObject({ ...piece("a"), alternatives: [piece("a"), piece("b")] });
  });
});

test.each<[string, Partial<Sampling>, Odds]>([
  ["ends the answer", {}, { [END]: 0.8, a: 0.2 }],
  ["is never drawn when ignored", { ignoreEnd: true }, { a: 1 }],
  ["takes a bias like any other", { logitBias: [[tokenOf(END), -Math.log(4)]] }, { [END]: 0.5, a: 0.5 }],
])("an end token %s", (_, sampling, expected) => {
  expect(shares({ [END]: 0.8, a: 0.2 }, sampling)).toEqual(expected);
});

test.each<[string, Odds, Odds]>([
  ["ends when the end has a modest chance", { a: 0.85, [END]: 0.15 }, { [END]: 1 }],
  ["goes on when the end has a slight one", { a: 0.9, [END]: 0.1 }, { a: 0.9, [END]: 0.1 }],
  ["ends when no token reaches 0.2", { a: 0.19, b: 0.19, c: 0.19, d: 0.19, e: 0.19, f: 0.05 }, { [END]: 1 }],
  ["adds up tokens that start alike", { i: 0.12, if: 0.13, a: 0.19, b: 0.19, c: 0.19, d: 0.18 }, { if: 1 }],
  ["drops a token with less than its share", { a: 0.75, b: 0.25 }, { a: 1 }],
  ["draws among close rivals", { a: 0.54, b: 0.36, c: 0.1 }, { a: 0.6, b: 0.4 }],
])("stopping when unsure %s", (_, odds, expected) => {
  expect(shares(odds, { stopWhenUnsure: true })).toEqual(expected);
});
