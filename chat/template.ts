import { Template } from "@huggingface/jinja";
import { LRUCache } from "lru-cache";
import type { ToolFormatName } from "./tool-formats.ts";

/** What a gateway needs to write a chat's prompt. */
export interface ChatCard {
  template: string;
  /** The file's `tool_use` template, where it has one. */
  toolTemplate?: string;
  bos: string;
  eos: string;
  /** The special tokens that the templates write. */
  markers: string[];
  /** What the template writes after an assistant's turn. */
  stop: string[];
  takesSystem: boolean;
  toolFormat: ToolFormatName;
  /** Base models often carry a template too, and cannot follow it. */
  instruct: boolean;
}

export interface ToolCall {
  id: string;
  type: "function";
  function: { name: string; arguments: unknown };
}

export interface Message {
  role: "system" | "user" | "assistant" | "tool";
  content: string;
  tool_calls?: ToolCall[];
  tool_call_id?: string;
  name?: string;
}

export interface Tool {
  type: "function";
  function: { name: string; description: string; parameters: object };
}

export interface Conversation {
  messages: Message[];
  tools?: Tool[];
  enable_thinking?: boolean;
}

const parsed = new LRUCache<string, Template>({ max: 32, memoMethod: (source) => new Template(source) });

export const usesTools = ({ messages, tools }: Conversation): boolean =>
  tools !== undefined || messages.some((message) => message.tool_calls || message.role === "tool");

/** The conversation as the model was trained to read it, up to where the assistant speaks next. */
export function render(
  card: Pick<ChatCard, "template" | "toolTemplate" | "bos" | "eos">,
  conversation: Conversation,
): string {
  const source = (usesTools(conversation) && card.toolTemplate) || card.template;
  // A template asks whether a name is defined, so one without a value must not be there.
  const given = JSON.parse(JSON.stringify(conversation)) as object;
  return parsed
    .memo(source)
    .render({ ...given, bos_token: card.bos, eos_token: card.eos, add_generation_prompt: true });
}
