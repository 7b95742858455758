import { z } from "zod";
import { invalidField } from "../../../http-error.ts";
import type { Chat, Inputs, ToolUse } from "../../../inputs.ts";
import { schemaField } from "../../constraint-fields.ts";
import { alternativesField, flagField, listOf, maybe, readBody, unsupported } from "../../fields.ts";
import { commonFields, commonInputs, extendedFields, extendedSampling } from "../request.ts";
import { MAX_TOOLS, messagesField, toolName } from "./messages.ts";

const tool = z.object({
  type: z.literal("function"),
  function: z.object({
    name: toolName,
    description: maybe(z.string()),
    parameters: maybe(schemaField),
    strict: flagField,
  }),
});

const schema = commonFields.extend(extendedFields.shape).extend({
  messages: messagesField,
  max_completion_tokens: maybe(z.int().min(1)),
  logprobs: flagField,
  top_logprobs: alternativesField,
  tools: maybe(listOf(tool, MAX_TOOLS)),
  tool_choice: maybe(
    z.union([z.enum(["none", "auto", "required"]), z.object({ function: z.object({ name: toolName }) })], {
      error: 'must be "none", "auto", "required" or a function',
    }),
  ),
  parallel_tool_calls: flagField,
  functions: unsupported(),
  audio: unsupported(),
  // Other servers' extensions.
  continue_final_message: flagField,
  chat_template_kwargs: maybe(z.strictObject({ enable_thinking: flagField })),
});

export type ChatRequest = z.output<typeof schema>;
export const readRequest = (json: unknown): ChatRequest => readBody(schema, json);

export function toInputs(body: ChatRequest): Inputs & { prompt: Chat } {
  const prompt = chatOf(body);
  const inputs = commonInputs(body, prompt);
  if (inputs.grammar && prompt.toolUse)
    throw invalidField("tools", "cannot be used together with a grammar or a schema");
  return {
    ...inputs,
    prompt,
    sampling: {
      ...inputs.sampling,
      ...extendedSampling(body),
      logprobs: body.logprobs ? (body.top_logprobs ?? 0) : undefined,
    },
    limits: { ...inputs.limits, maxTokens: body.max_completion_tokens ?? body.max_tokens },
    choices: body.n ?? 1,
  };
}

function chatOf(body: ChatRequest): Chat {
  const { messages, continue_final_message = true } = body;
  const last = messages.at(-1);
  const continues = continue_final_message && last?.role === "assistant" && !last.tool_calls && messages.length > 1;
  const toolUse = toolUseOf(body);
  const tools = body.tools?.map(({ type, function: { name, description = "", parameters = NO_PARAMETERS } }) => ({
    type,
    function: { name, description, parameters },
  }));
  return {
    kind: "chat",
    conversation: {
      messages: continues ? messages.slice(0, -1) : messages,
      tools: toolUse && tools,
      enable_thinking: body.chat_template_kwargs?.enable_thinking,
    },
    begunAnswer: continues ? last.content : "",
    toolUse,
  };
}

const NO_PARAMETERS = { type: "object", properties: {} };

function toolUseOf({ tools = [], tool_choice = "auto", parallel_tool_calls = true }: ChatRequest): ToolUse | undefined {
  if (tool_choice === "none" || (tool_choice === "auto" && tools.length === 0)) return undefined;
  const named = typeof tool_choice === "object" ? tool_choice.function.name : undefined;
  const callable = tools
    .map(({ function: { name, parameters = NO_PARAMETERS, strict = false } }, index) => ({
      name,
      parameters,
      strict,
      index,
    }))
    .filter(({ name }) => name === (named ?? name));
  if (callable.length === 0) throw invalidField("tool_choice", "asks for a tool that is not among the tools");
  return { callable, required: tool_choice !== "auto", parallel: parallel_tool_calls && named === undefined };
}
