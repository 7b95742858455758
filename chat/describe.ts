import { type ChatCard, type Conversation, type Message, render } from "./template.ts";
import { TOOL_FORMATS, type ToolFormatName, writeCalls } from "./tool-formats.ts";

export type ChatSource = Pick<ChatCard, "template" | "toolTemplate" | "bos" | "eos" | "instruct">;

const said = (role: Message["role"], content: string): Message => ({ role, content });
const [ASKED, ANSWERED, ASKED_AGAIN, RULES] = ["Alpha", "Bravo", "Charlie", "Delta"];
const TALK = [said("user", ASKED), said("assistant", ANSWERED), said("user", ASKED_AGAIN)];

const CALL = { name: "echo", id: "foxtrot01", arguments: '{"word": "golf"}' };
const PURPOSE = "Hotel";
const WITH_TOOLS: Conversation = {
  messages: [
    said("user", ASKED),
    {
      ...said("assistant", ""),
      tool_calls: [
        { id: CALL.id, type: "function", function: { name: CALL.name, arguments: JSON.parse(CALL.arguments) } },
      ],
    },
    { ...said("tool", "India"), tool_call_id: CALL.id, name: CALL.name },
  ],
  tools: [
    {
      type: "function",
      function: {
        name: CALL.name,
        description: PURPOSE,
        parameters: { type: "object", properties: { word: { type: "string", description: "" } }, required: ["word"] },
      },
    },
  ],
};

/** Learns what a template does by trying it. Throws if it cannot write a plain conversation. */
export function describeChat(source: ChatSource, specialTokens: string[]): ChatCard {
  const talk = render(source, { messages: TALK });
  if (!talk.includes(ASKED_AGAIN)) throw new Error("it leaves out the user's message");
  const tried = (conversation: Conversation) => {
    try {
      return render(source, conversation);
    } catch {
      return "";
    }
  };
  const withSystem = tried({ messages: [said("system", RULES), ...TALK] });
  const withTools = tried(WITH_TOOLS);

  // Some templates put their markers together from pieces.
  const written = [source.template, source.toolTemplate, source.bos, source.eos, talk, withSystem, withTools].join(
    "\n",
  );
  const markers = specialTokens.filter((token) => /^[^\w\s]/.test(token) && written.includes(token));
  const afterAnswer = talk.slice(talk.lastIndexOf(ANSWERED) + ANSWERED.length, talk.lastIndexOf(ASKED_AGAIN)).trim();
  const stop = markers.find((marker) => afterAnswer.startsWith(marker)) ?? afterAnswer.split("\n")[0];
  return {
    ...source,
    markers,
    stop: stop ? [stop] : [],
    takesSystem: withSystem.includes(RULES),
    toolFormat: (withTools.includes(PURPOSE) && formatOf(withTools)) || "generic",
  };
}

function formatOf(rendered: string): ToolFormatName | undefined {
  const squeezed = (text: string) => text.replace(/\s/g, "");
  const names = Object.keys(TOOL_FORMATS) as ToolFormatName[];
  return names.find((name) => squeezed(rendered).includes(squeezed(writeCalls(TOOL_FORMATS[name], [CALL]))));
}
