import type { OutputToken } from "../../../queue/job.ts";
import type { Choice, Dialect, Exchange, Reply } from "../dialect.ts";
import { SSE_WITH_DONE } from "../framing.ts";
import { timingsOf } from "../timings.ts";
import { keepBest, logprobsWriter } from "./logprobs.ts";
import { describeError, envelope, finishReason, truncatedOf, usageOf } from "./reply.ts";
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
  const reportsUsage = body.stream_options?.include_usage;
  const chunk = (reply: Reply, choice: object) => ({
    ...completion(reply, [choice]),
    usage: reportsUsage ? null : undefined,
  });
  return {
    text: (event, reply) => [chunk(reply, { ...write(event), finish_reason: null })],
    end(choice, reply) {
      const rest = write({ choice: choice.choice, text: "" });
      return [{ ...chunk(reply, { ...rest, finish_reason: finishReason(choice.finish) }), ...extensions([choice]) }];
    },
    // Some plugins throw on a chunk without choices, so it comes only when asked for.
    last: (choices, reply) => (reportsUsage ? [{ ...completion(reply, []), usage: usageOf(choices, body.n) }] : []),
  };
}

const completion = (reply: Reply, choices: object[]) => ({ ...envelope("text_completion", reply), choices });

const extensions = (choices: Choice[]) => ({
  timings: choices[0] && timingsOf(choices[0].usage),
  truncated: truncatedOf(choices),
});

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
