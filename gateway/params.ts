import { TOOL_FORMATS } from "../chat/tool-formats.ts";
import type { CompletionTask, Sampling } from "../queue/job.ts";
import type { ModelCard } from "../queue/model-card.ts";
import { formatChat } from "./chat/prompt.ts";
import { toolConstraint } from "./chat/tool-grammar.ts";
import { HttpError, invalidField } from "./http-error.ts";
import type { Chat, Continuation, Inputs } from "./inputs.ts";
import { toUnixText, usesCrLf, withUnixText } from "./line-ends.ts";
import { formatFillIn, surroundingsOf } from "./prompt/fill-in.ts";

const DEFAULT_SAMPLING: Omit<Sampling, "temperature"> = {
  topK: 40,
  topP: 1,
  minP: 0,
  stopWhenUnsure: false,
  ignoreEnd: false,
  repeatPenalty: 1,
  presencePenalty: 0,
  frequencyPenalty: 0,
  penaltyTokens: 64,
  penalisePrompt: true,
  logitBias: [],
};

const LEAST_TEMPERATURE = 1e-6;

/** In characters. No vocabulary averages longer tokens, so a longer text is refused without being tokenised. */
const LONGEST_AVERAGE_TOKEN = 32;

/** What a worker of `card`'s model runs for these inputs. */
export function toTask(
  inputs: Inputs,
  card: ModelCard,
  options: { stream: boolean; maxTokens: number },
): CompletionTask {
  const { prompt, choices, grammar, returnPrompt = false } = inputs;
  const longest = prompt.kind === "chat" ? card.contextTokens : options.maxTokens;
  const maxTokens = Math.min(inputs.limits.maxTokens ?? Infinity, longest);
  const stop = (inputs.limits.stop ?? []).filter((text) => text !== "");
  const limits = { ...inputs.limits, maxTokens, stop, minIndent: inputs.limits.minIndent ?? 0 };
  const task = {
    kind: "complete",
    sampling: samplingOf(inputs, card),
    choices,
    stream: options.stream,
    returnPrompt,
    constraint: grammar && { grammar },
  } as const;
  if (prompt.kind === "continuation") return { ...task, limits, prompt: formatContinuation(prompt, card) };
  if (prompt.kind === "chat") return withChat({ ...task, limits }, prompt, card);

  const { family } = card;
  if (!family) {
    const remedy = "Use it for chat, and serve completions from a pool that runs a base coder model";
    throw new HttpError("invalid_request", `The model ${card.name} cannot fill in code. ${remedy}`, "model");
  }
  const fillIn = withUnixText(prompt);
  return {
    ...task,
    limits: usesCrLf(prompt) ? { ...limits, stop: stop.map(toUnixText).filter((text) => text !== "") } : limits,
    prompt: formatFillIn(fillIn, { ...card, family }, maxTokens === 0),
    surroundings: surroundingsOf(fillIn),
  };
}

function withChat(task: Omit<CompletionTask, "prompt">, chat: Chat, card: ModelCard): CompletionTask {
  if (!card.chat)
    throw new HttpError(
      "invalid_request",
      `The model ${card.name} has no chat template that works. Give its worker one with --chat-template`,
      "model",
    );
  requireRoom(
    "messages",
    (JSON.stringify(chat.conversation).length + chat.begunAnswer.length) / LONGEST_AVERAGE_TOKEN,
    card,
  );
  const constraint = chat.toolUse ? toolConstraint(chat.toolUse, TOOL_FORMATS[card.chat.toolFormat]) : task.constraint;
  // A grammar leaves no room for thoughts, so the template must not open any.
  const thinking = constraint && !constraint.trigger ? { enable_thinking: false } : {};
  const prompt = formatChat({ ...chat, conversation: { ...chat.conversation, ...thinking } }, card.chat);
  // A stop string must not cut a call short, and a marker is no stop string: its own token ends the answer.
  const ownStops = card.chat.stop.filter((text) => !constraint && !card.chat?.markers.includes(text));
  return {
    ...task,
    chat: true,
    prompt,
    constraint,
    limits: { ...task.limits, stop: [...task.limits.stop, ...ownStops] },
  };
}

function samplingOf({ prompt, sampling, defaultTemperature, grammar }: Inputs, card: ModelCard): Sampling {
  const named: Partial<Sampling> = Object.fromEntries(
    Object.entries(sampling).filter(([, value]) => value !== undefined),
  );
  requireTokens("logit_bias", named.logitBias?.map(([token]) => token) ?? [], card);
  const samples = [named.topK, named.topP, named.minP].some((value) => value !== undefined);
  const temperature = prompt.kind === "fill-in" && !samples ? 0 : defaultTemperature;
  const chosen = { ...DEFAULT_SAMPLING, temperature, ...named };
  // The sampler divides by the temperature, and the engine holds `topK` in 32 bits.
  return {
    ...chosen,
    temperature: chosen.temperature < LEAST_TEMPERATURE ? 0 : chosen.temperature,
    topK: Math.min(chosen.topK, card.vocabularySize),
    stopWhenUnsure: chosen.stopWhenUnsure && !grammar,
  };
}

function formatContinuation({ pieces }: Continuation, card: ModelCard): CompletionTask["prompt"] {
  const leastTokens = pieces.reduce(
    (sum, piece) => sum + piece.length / (Array.isArray(piece) ? 1 : LONGEST_AVERAGE_TOKEN),
    0,
  );
  requireRoom("prompt", leastTokens, card);
  const body = pieces.map((piece) =>
    Array.isArray(piece) ? { tokens: requireTokens("prompt", piece, card) } : { text: piece },
  );
  return { header: [], files: [], body };
}

function requireRoom(field: string, leastTokens: number, { contextTokens }: ModelCard): void {
  if (leastTokens <= contextTokens) return;
  throw new HttpError(
    "context_exceeded",
    `The prompt is longer than the model's context of ${contextTokens} tokens`,
    field,
  );
}

/** One id out of range would fail the whole batch that it lands in. */
function requireTokens(field: string, tokens: number[], { vocabularySize }: ModelCard): number[] {
  const outside = tokens.find((token) => token < 0 || token >= vocabularySize);
  if (outside !== undefined)
    throw invalidField(field, `token ${outside} is outside the vocabulary of ${vocabularySize}`);
  return tokens;
}
