import { randomUUID } from "node:crypto";
import { TOOL_FORMATS } from "../../../../chat/tool-formats.ts";
import type { OutputToken } from "../../../../queue/job.ts";
import { shortId } from "../../../chat/messages.ts";
import { type Answer, type Call, readAnswer } from "../../../chat/read-answer.ts";
import type { Choice, Dialect, Exchange, Reply } from "../../dialect.ts";
import { SSE_WITH_DONE } from "../../framing.ts";
import { listScores } from "../../scores.ts";
import { describeError, envelope, extensions, finishReason, streamedUsage, usageOf } from "../reply.ts";
import { type ChatRequest, readRequest, toInputs } from "./request.ts";

type Read = (text: string, complete: boolean, reply: Reply) => Answer;

/** OpenAI's `POST /v1/chat/completions`. */
export const chatCompletions: Dialect = {
  framing: SSE_WITH_DONE,
  error: (error) => ({ error: describeError(error) }),
  read(json) {
    const body = readRequest(json);
    const inputs = toInputs(body);
    const read: Read = (text, complete, { card }) =>
      readAnswer(text, complete, inputs.prompt.toolUse && card.chat && TOOL_FORMATS[card.chat.toolFormat]);
    return {
      model: body.model,
      inputs: [inputs],
      whole: (choices, reply) => ({
        ...envelope("chat.completion", reply, "chatcmpl"),
        choices: choices.map((choice) => wholeChoice(choice, read(choice.text, true, reply))),
        usage: usageOf(choices, inputs.choices),
        ...extensions(choices),
      }),
      stream: body.stream ? streamOf(body, read) : undefined,
    };
  },
};

function wholeChoice(choice: Choice, { content, calls }: Answer) {
  const said = calls.length > 0 ? { content: content || null, tool_calls: calls.map(describeCall) } : { content };
  return {
    index: choice.choice,
    message: { role: "assistant", ...said, refusal: null },
    logprobs: logprobsOf(choice.scores),
    finish_reason: reasonOf(choice, calls),
  };
}

function streamOf({ stream_options, n = 1 }: ChatRequest, read: Read): Exchange["stream"] {
  const begun = new Map<number, { text: string; sent: Answer }>();
  const head = (reply: Reply) => envelope("chat.completion.chunk", reply, "chatcmpl");
  const usage = streamedUsage(stream_options, n, head);
  const chunk = (reply: Reply, choice: object) => ({ ...head(reply), choices: [choice], ...usage.pending });
  const advance = (index: number, more: string, complete: boolean, reply: Reply) => {
    const before = begun.get(index);
    const text = (before?.text ?? "") + more;
    const sent = read(text, complete, reply);
    begun.set(index, { text, sent });
    return { delta: deltaOf(before?.sent, sent), calls: sent.calls };
  };
  return {
    text({ choice: index, text, scores }, reply) {
      const { delta } = advance(index, text, false, reply);
      return [chunk(reply, { index, delta, logprobs: logprobsOf(scores), finish_reason: null })];
    },
    end(choice, reply) {
      const { delta, calls } = advance(choice.choice, "", true, reply);
      const last = { index: choice.choice, delta, logprobs: null, finish_reason: reasonOf(choice, calls) };
      return [{ ...chunk(reply, last), ...extensions([choice]) }];
    },
    last: usage.last,
  };
}

function deltaOf(before: Answer | undefined, { content, calls }: Answer) {
  const news = calls.flatMap((call, index) => {
    const sent = before?.calls[index]?.arguments;
    if (sent === undefined) return [{ index, ...describeCall(call) }];
    return sent === call.arguments ? [] : [{ index, function: { arguments: call.arguments.slice(sent.length) } }];
  });
  return {
    role: before ? undefined : "assistant",
    content: content.slice(before?.content.length) || (before || calls.length > 0 ? undefined : ""),
    tool_calls: news.length > 0 ? news : undefined,
  };
}

const describeCall = (call: Call) => ({ id: shortId(randomUUID()), type: "function", function: call });

const reasonOf = ({ finish }: Choice, calls: Call[]) =>
  calls.length > 0 && finish.reason === "end" ? "tool_calls" : finishReason(finish);

const logprobsOf = (scores: OutputToken[] | undefined) =>
  scores?.length ? { content: listScores(scores), refusal: null } : null;
