import type { Finish } from "../../../queue/job.ts";
import type { ErrorCode, HttpError } from "../../http-error.ts";
import type { Inputs } from "../../inputs.ts";
import type { Choice, Exchange, Reply } from "../dialect.ts";
import { listScores } from "../scores.ts";
import { timingsOf } from "../timings.ts";
import { type CommonFields, lengthOf, toInputs } from "./request.ts";

const STOP_TYPES: Record<Finish["reason"], string> = { end: "eos", stop: "word", limit: "limit" };
const ERROR_TYPES: Record<ErrorCode, string> = {
  invalid_request: "invalid_request_error",
  too_large: "invalid_request_error",
  context_exceeded: "exceed_context_size_error",
  unauthorized: "authentication_error",
  forbidden: "permission_error",
  rate_limited: "rate_limit_error",
  not_found: "not_found_error",
  unavailable: "unavailable_error",
  failed: "server_error",
};

export function llamaError({ status, message, code }: HttpError): unknown {
  return { error: { code: status, message, type: ERROR_TYPES[code] } };
}

export function llamaExchange(body: CommonFields, prompts: Inputs["prompt"][]): Exchange {
  const inputs = toInputs(body, prompts);
  const final = (choice: Choice, reply: Reply) => keepFields(finalObject(choice, reply, body), body.response_fields);
  const exchange: Exchange = {
    model: body.model,
    inputs,
    whole(choices, reply) {
      const objects = choices.map((choice) => final(choice, reply));
      return objects.length === 1 ? objects[0] : objects;
    },
  };
  if (!body.stream) return exchange;
  return {
    ...exchange,
    stream: {
      text: ({ choice, text, tokens, scores }) => [
        {
          index: choice,
          content: text,
          tokens,
          stop: false,
          id_slot: -1,
          completion_probabilities: listScores(scores),
        },
      ],
      end: (choice, reply) => [final({ ...choice, text: "", tokens: [], scores: [] }, reply)],
    },
  };
}

function finalObject(choice: Choice, { card }: Reply, body: CommonFields): Record<string, unknown> {
  const { text, finish, usage } = choice;
  return {
    index: choice.choice,
    content: text,
    tokens: body.return_tokens ? choice.tokens : [],
    id_slot: -1,
    stop: true,
    model: card.name,
    tokens_predicted: usage.outputTokens,
    tokens_evaluated: usage.promptTokens,
    generation_settings: {
      n_ctx: card.contextTokens,
      n_predict: lengthOf(body),
      seed: body.seed ?? -1,
      stop: body.stop ?? [],
    },
    prompt: choice.prompt,
    has_new_line: text.includes("\n"),
    truncated: usage.truncated,
    stop_type: STOP_TYPES[finish.reason],
    stopping_word: finish.reason === "stop" ? finish.stopString : "",
    tokens_cached: usage.promptTokens + usage.outputTokens,
    timings: timingsOf(usage),
    completion_probabilities: listScores(choice.scores),
  };
}

/** `response_fields`: a path such as `timings/prompt_n` comes back as one flat key, and an unknown one vanishes. */
function keepFields(object: Record<string, unknown>, paths: string[] | undefined): Record<string, unknown> {
  if (!paths?.length) return object;
  const child = (parent: unknown, key: string) =>
    typeof parent === "object" && parent && Object.hasOwn(parent, key) ? (parent as typeof object)[key] : undefined;
  return Object.fromEntries(paths.map((path) => [path, path.split("/").reduce(child, object)]));
}
