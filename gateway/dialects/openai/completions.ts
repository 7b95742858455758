import type { OutputToken } from "../../../queue/job.ts";
import type { Dialect, Exchange, Reply } from "../dialect.ts";
import { SSE_WITH_DONE } from "../framing.ts";
import { keepBest, logprobsWriter } from "./logprobs.ts";
import { describeError, envelope, extensions, finishReason, streamedUsage, usageOf } from "./reply.ts";
import { type CompletionRequest, readRequest, toInputs } from "./request.ts";

/** OpenAI's `POST /v1/completions`, which DeepSeek's `POST /beta/completions` copies. */
export const completions: Dialect = {
  framing: SSE_WITH_DONE,
  error: (error) => ({ error: describeError(error) }),
  read(json) {
    const body = readRequest(json);
    const write = choiceWriter(body);
    return {
      model: body.model,
      inputs: toInputs(body),
      whole: (choices, reply) => ({
        ...completion(
          reply,
          keepBest(choices, body.best_of, body.n).map((choice, index) => ({
            ...write(choice),
            index,
            finish_reason: finishReason(choice.finish),
          })),
        ),
        usage: usageOf(choices, body.best_of),
        ...extensions(choices),
      }),
      stream: body.stream ? streamOf(body, write) : undefined,
    };
  },
};

function streamOf(body: CompletionRequest, write: ReturnType<typeof choiceWriter>): Exchange["stream"] {
  const usage = streamedUsage(body.stream_options, body.n, (reply) => completion(reply, []));
  const chunk = (reply: Reply, choice: object) => ({ ...completion(reply, [choice]), ...usage.pending });
  return {
    text: (event, reply) => [chunk(reply, { ...write(event), finish_reason: null })],
    end(choice, reply) {
      const rest = write({ choice: choice.choice, text: "" });
      return [{ ...chunk(reply, { ...rest, finish_reason: finishReason(choice.finish) }), ...extensions([choice]) }];
    },
    last: usage.last,
  };
}

const completion = (reply: Reply, choices: object[]) => ({ ...envelope("text_completion", reply), choices });

/** Words the next piece of a choice. The first carries the echo, and each takes up the offsets of the last. */
function choiceWriter({ prompt: prompts, best_of, echo, logprobs }: CompletionRequest) {
  const started = new Map<number, ReturnType<typeof logprobsWriter>>();
  const offsets = prompts.map((prompt) =>
    logprobs !== undefined && typeof prompt === "string" ? Array.from(prompt).length : 0,
  );
  return (piece: { choice: number; text: string; scores?: OutputToken[]; prompt?: string }) => {
    const promptIndex = Math.floor(piece.choice / best_of);
    const written = prompts[promptIndex];
    const prompt = typeof written === "string" ? written : (piece.prompt ?? "");
    const text = echo && !started.has(piece.choice) ? prompt + piece.text : piece.text;
    const writeScores = started.get(piece.choice) ?? logprobsWriter(offsets[promptIndex] ?? 0);
    started.set(piece.choice, writeScores);
    const scored = logprobs !== undefined && piece.scores;
    return { index: piece.choice, text, logprobs: scored ? writeScores(scored) : null };
  };
}
