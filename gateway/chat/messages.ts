import { hash } from "node:crypto";
import { type ChatCard, type Conversation, type Message, type Tool, usesTools } from "../../chat/template.ts";
import { TOOL_FORMATS, writeCalls } from "../../chat/tool-formats.ts";

/** Nine letters and digits, which Mistral's templates insist on. */
export const shortId = (seed: string): string => hash("sha256", seed).slice(0, 9);

/** Rewrites what a template has no words for, and leaves the rest. */
export function suitTemplate(conversation: Conversation, card: ChatCard): Conversation {
  const generic = card.toolFormat === "generic" && usesTools(conversation);
  const suited = generic ? { ...conversation, tools: undefined, messages: spellOutTools(conversation) } : conversation;
  const messages = card.toolFormat.startsWith("mistral") ? suited.messages.map(withShortIds) : suited.messages;
  const asUser = (message: Message): Message => (message.role === "system" ? { ...message, role: "user" } : message);
  return { ...suited, messages: joinTurns(card.takesSystem ? messages : messages.map(asUser)) };
}

function spellOutTools({ messages, tools }: Conversation): Message[] {
  const plain = messages.map(({ role, content, tool_calls, name = "the tool" }): Message => {
    if (role === "tool") return { role: "user", content: `The result of ${name}:\n${content}` };
    const calls = tool_calls?.map(({ id, function: call }) => ({
      ...call,
      id,
      arguments: JSON.stringify(call.arguments),
    }));
    // A model that is shown the format goes on using it, whether or not there is anything to call.
    const written = tools && calls && writeCalls(TOOL_FORMATS.generic, calls);
    return { role, content: [content, written].filter(Boolean).join("\n") };
  });
  if (!tools) return plain.filter(({ content }) => content !== "");
  const own = plain[0]?.role === "system" ? 1 : 0;
  return plain.toSpliced(own, 0, { role: "system", content: explainTools(tools) });
}

function explainTools(tools: Tool[]): string {
  const example = writeCalls(TOOL_FORMATS.generic, [{ name: "NAME", id: "", arguments: "{...}" }]);
  return [
    "You have these tools:",
    ...tools.map((tool) => JSON.stringify(tool.function)),
    `To use one, reply with ${example} and nothing else. Otherwise reply as usual.`,
  ].join("\n");
}

function withShortIds(message: Message): Message {
  const shorten = (id: string) => (/^[a-z\d]{9}$/i.test(id) ? id : shortId(id));
  return {
    ...message,
    tool_calls: message.tool_calls?.map((call) => ({ ...call, id: shorten(call.id) })),
    tool_call_id: message.tool_call_id && shorten(message.tool_call_id),
  };
}

/** Plugins send context as a message of its own, and many templates refuse two turns of one role in a row. */
function joinTurns(messages: Message[]): Message[] {
  const turns: Message[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (last?.role !== message.role || last.role === "tool" || last.tool_calls) turns.push(message);
    else turns[turns.length - 1] = { ...message, content: `${last.content}\n\n${message.content}` };
  }
  return turns;
}
