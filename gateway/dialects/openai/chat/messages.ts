import { z } from "zod";
import type { Message } from "../../../../chat/template.ts";
import { nestedJson } from "../../constraint-fields.ts";
import { listOf, maybe, shortText } from "../../fields.ts";

const MAX_MESSAGES = 1_024;
export const MAX_TOOLS = 128;

export const toolName = z.string().regex(/^[\w.:-]{1,128}$/, "must be 1 to 128 letters, digits and _.:-");

const textPart = z.object({ type: z.literal("text", "must be text: no other kind is supported"), text: z.string() });
const content = z
  .preprocess(
    (value) => (typeof value === "string" ? [{ type: "text", text: value }] : (value ?? [])),
    listOf(textPart, MAX_MESSAGES),
  )
  .transform((parts) => parts.map(({ text }) => text).join("\n"));

/** Templates want the object. A model's own arguments may have been cut off, and then go back to it as they were. */
const callArguments = z
  .string()
  .transform((text): unknown => {
    try {
      return JSON.parse(text || "{}");
    } catch {
      return text;
    }
  })
  .pipe(nestedJson);

const toolCall = z.object({
  id: shortText,
  type: maybe(z.literal("function")).transform(() => "function" as const),
  function: z.object({ name: toolName, arguments: callArguments }),
});

const message = z.object({
  role: z
    .enum(["system", "developer", "user", "assistant", "tool"])
    .transform((role) => (role === "developer" ? "system" : role)),
  content,
  tool_calls: maybe(listOf(toolCall, MAX_TOOLS)).transform((calls) => (calls?.length ? calls : undefined)),
  tool_call_id: maybe(shortText),
});

export const messagesField = listOf(message, MAX_MESSAGES)
  .refine((messages) => messages.length > 0, "must not be empty")
  .transform((messages): Message[] => {
    // OpenAI's results carry only the call's id, and templates write the tool's name.
    const names = new Map(
      messages.flatMap(({ tool_calls = [] }) => tool_calls.map((call) => [call.id, call.function.name])),
    );
    return messages.map((each) => ({ ...each, name: names.get(each.tool_call_id ?? "") }));
  });
