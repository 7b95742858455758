import type { TextEvent } from "../../../queue/job.ts";
import type { Choice, Dialect, Reply } from "../dialect.ts";
import { readBody } from "../fields.ts";
import { JSON_LINES } from "../framing.ts";
import { finishReason, truncatedOf } from "../openai/reply.ts";
import { listScores } from "../scores.ts";
import { generateFields, toInputs } from "./request.ts";

/** Ollama's `POST /api/generate`. No chat template is ever applied, so `raw` changes nothing. */
export const generate: Dialect = {
  framing: JSON_LINES,
  error: ({ message }) => ({ error: message }),
  read(json) {
    const body = readBody(generateFields, json);
    // A request without text only asks for the model to be loaded.
    const loadOnly = !body.prompt && !body.suffix;
    return {
      model: body.model,
      inputs: loadOnly ? [] : [toInputs(body)],
      whole: ([choice], reply) => (choice ? lastLine(choice, reply) : loaded(reply)),
      stream: body.stream === false ? undefined : stream,
    };
  },
};

const stream = {
  text: (event: TextEvent, reply: Reply) => [{ ...line(event, reply), done: false }],
  end: (choice: Choice, reply: Reply) => [lastLine({ ...choice, text: "", scores: [] }, reply)],
  last: (choices: Choice[], reply: Reply) => (choices.length > 0 ? [] : [loaded(reply)]),
};

function line({ text, scores }: Pick<TextEvent, "text" | "scores">, { card, createdAt }: Reply) {
  return { model: card.name, created_at: createdAt.toISOString(), response: text, logprobs: listScores(scores) };
}

const loaded = (reply: Reply) => ({ ...line({ text: "" }, reply), done: true, done_reason: "load" });

const nanoseconds = (ms: number) => Math.round(ms * 1e6);

function lastLine(choice: Choice, reply: Reply) {
  const { promptTokens, promptMs, outputTokens, outputMs } = choice.usage;
  return {
    ...line(choice, reply),
    done: true,
    done_reason: finishReason(choice.finish),
    total_duration: nanoseconds(promptMs + outputMs),
    load_duration: 0,
    prompt_eval_count: promptTokens,
    prompt_eval_duration: nanoseconds(promptMs),
    eval_count: outputTokens,
    eval_duration: nanoseconds(outputMs),
    truncated: truncatedOf([choice]),
  };
}
