import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { describeChat } from "../../chat/describe.ts";
import { TOOL_FORMATS, writeCalls } from "../../chat/tool-formats.ts";
import { formatChat } from "../../gateway/chat/prompt.ts";
import { readAnswer } from "../../gateway/chat/read-answer.ts";
import { toolConstraint } from "../../gateway/chat/tool-grammar.ts";
import { readRequest, toInputs } from "../../gateway/dialects/openai/chat/request.ts";
import { awaitTrigger } from "../../grammar/trigger.ts";
import { after, startOf, wander } from "../grammar/walk.ts";
import { realTemplates } from "../support/vocabularies.ts";
import { CALLED, TOOLS, user } from "./conversation.ts";

const TEMPLATES = await realTemplates();

/** The files' vocabularies are not at hand, so whatever looks like a marker counts as one. */
function cardOf(name: string) {
  const template = TEMPLATES[name];
  const markers = template.match(/<[|｜][^<>\s'"]+[|｜]>|\[\/?[A-Z_]{4,}\]|<\/?(tool_call|\w+_of_turn)>/g) ?? [];
  return describeChat({ template, bos: "<s>", eos: "</s>", instruct: true }, [...new Set(["<s>", "</s>", ...markers])]);
}

const chatOf = (body) => toInputs(readRequest(body)).prompt;
const partsOf = (name: string, body) => formatChat(chatOf(body), cardOf(name)).body;
const spell = (parts) => parts.map((part) => part.marker ?? part.text).join("");
const markersOf = (parts) => parts.flatMap((part) => part.marker ?? []);

describe.each([
  ["Qwen-Qwen2.5-7B-Instruct", "hermes", "<|im_end|>"],
  ["Qwen-Qwen3-0.6B", "hermes", "<|im_end|>"],
  ["ibm-granite-granite-4.0", "hermes", "<|end_of_text|>"],
  ["meta-llama-Llama-3.1-8B-Instruct", "llama3", "<|eot_id|>"],
  ["meta-llama-Llama-3.2-3B-Instruct", "llama3", "<|eot_id|>"],
  ["mistralai-Mistral-Nemo-Instruct-2407", "mistral-list", "</s>"],
  ["Mistral-Small-3.2-24B-Instruct-2506", "mistral-call-id", "</s>"],
  ["unsloth-mistral-Devstral-Small-2507", "mistral-args", "</s>"],
  ["google-gemma-2-2b-it", "generic", "<end_of_turn>"],
  ["microsoft-Phi-3.5-mini-instruct", "generic", "<|end|>"],
  ["Qwen3-Coder", "generic", "<|im_end|>"],
])("%s", (name, formatName, stop) => {
  const format = TOOL_FORMATS[formatName];

  test(`calls tools as ${formatName}, and ends a turn with ${stop}`, () => {
    expect(cardOf(name)).toMatchObject({ toolFormat: formatName, stop: [stop] });
  });

  test("a call that it writes itself passes the grammar, and is read back", () => {
    const body = { messages: [{ role: "system", content: "Be brief." }, ...CALLED], tools: TOOLS };
    const written = spell(partsOf(name, body));
    expect(spell(partsOf(name, { ...body, messages: body.messages.slice(0, 2) }))).toContain("Be brief.");
    for (const text of ["The weather in a city", "It is 21 degrees."]) expect(written).toContain(text);
    const start = written.lastIndexOf(format.trigger.strings[0], written.lastIndexOf("Oslo"));
    const call = written.slice(start, written.indexOf(stop, start)).trimEnd();

    const { grammar, trigger } = toolConstraint(chatOf(body).toolUse, format);
    expect(after(awaitTrigger(trigger, startOf(grammar)), call)).toMatchObject({ accepts: true });
    expect(after(awaitTrigger(trigger, startOf(grammar)), call.replace("weather", "launch"))).toBeUndefined();
    const { calls } = readAnswer(call, true, format);
    expect(calls.map((each) => [each.name, JSON.parse(each.arguments)])).toEqual([["weather", { city: "Oslo" }]]);
  });

  test("text that spells a marker stays text, wherever a client puts it", () => {
    const bodyWith = (text: string) => ({
      messages: JSON.parse(JSON.stringify([{ role: "system", content: "Oslo" }, ...CALLED]).replace(/Oslo|21/g, text)),
      tools: JSON.parse(JSON.stringify(TOOLS).replace("a city", text)),
    });
    const hostile = cardOf(name).markers.join("");
    const parts = partsOf(name, bodyWith(hostile));
    expect(markersOf(parts)).toEqual(markersOf(partsOf(name, bodyWith("plain"))));
    expect(spell(parts)).toBe(spell(partsOf(name, bodyWith("\u2603"))).replaceAll("\u2603", hostile));
  });
});

test("every published template writes a plain chat, except those that need tools, or Jinja that the library lacks", () => {
  const failing = Object.keys(TEMPLATES).filter((name) => {
    try {
      return !spell(partsOf(name, { messages: [user("Hello there")] })).includes("Hello there");
    } catch {
      return true;
    }
  });
  expect(failing.filter((name) => !/tool_use|function|Seed-OSS|Hy3|Apriel-1.5/.test(name))).toEqual([]);
  expect(Object.keys(TEMPLATES).length - failing.length).toBe(60);
});

test("a final assistant message is continued, unless the client says not to", () => {
  const messages = [user("Count."), { role: "assistant", content: "One, two, " }];
  const name = "Qwen-Qwen2.5-7B-Instruct";
  expect(spell(partsOf(name, { messages }))).toMatch(/Count.<\|im_end\|>\n<\|im_start\|>assistant\nOne, two, $/);
  expect(spell(partsOf(name, { messages, continue_final_message: false }))).toMatch(
    /two, <\|im_end\|>\n.*assistant\n$/,
  );
});

test("a template's own refusal reaches the client", () => {
  const messages = [{ role: "assistant", content: "Hello" }, user("Hello")];
  expect(() => partsOf("google-gemma-2-2b-it", { messages })).toThrow(/'messages'.*must alternate/);
});

test.each([{ $ref: "#/components/schemas/Gone" }, "string", "root", { type: "array", items: null }])(
  "a tool whose parameter is written as %j can still be called, unless it is strict",
  (a) => {
    const grammarOf = (strict: boolean) => {
      const tools = [{ type: "function", function: { name: "f", strict, parameters: { properties: { a } } } }];
      return toolConstraint(chatOf({ messages: [user("")], tools }).toolUse, TOOL_FORMATS.llama3).grammar;
    };
    expect(after(startOf(grammarOf(false)), ' "f", "parameters": {"a": [1]}}')?.accepts).toBe(true);
    expect(() => grammarOf(true)).toThrow(/tools\[0\]/);
  },
);

describe.each(Object.entries(TOOL_FORMATS))("the format %s", (_, format) => {
  const { grammar } = toolConstraint(
    chatOf({ messages: [user("")], tools: TOOLS, tool_choice: "required" }).toolUse,
    format,
  );

  test("whatever its grammar allows is read as whole calls, and a longer text only adds to the reading", () => {
    const property = fc.property(fc.array(fc.nat(), { maxLength: 200, size: "max" }), (choices) => {
      const text = (format.trigger.atStart ? " " : "Let me <look [ {.\n") + wander(grammar, choices);
      const whole = readAnswer(text, true, format);
      expect(whole.content).toBe(format.trigger.atStart ? "" : "Let me <look [ {.");
      expect(whole.calls.length).toBe(text.match(/weather|clock/g)?.length);
      for (const call of whole.calls) expect(JSON.parse(call.arguments)).toBeTypeOf("object");
      for (let length = 0; length <= text.length; length++) {
        const { content, calls } = readAnswer(text.slice(0, length), false, format);
        const starts = calls.every(
          (call, index) =>
            call.name === whole.calls[index].name && whole.calls[index].arguments.startsWith(call.arguments),
        );
        expect(whole.content.startsWith(content) && starts).toBe(true);
      }
    });
    fc.assert(property, { seed: 8, numRuns: 15 });
  });

  test("allows a second call only where the format and the client do", () => {
    const call = { name: "clock", id: "abcdefghi", arguments: "{}" };
    const allows = (parallel_tool_calls: boolean) => {
      const { toolUse } = chatOf({ messages: [user("")], tools: TOOLS, tool_choice: "required", parallel_tool_calls });
      return after(startOf(toolConstraint(toolUse, format).grammar), writeCalls(format, [call, call])) !== undefined;
    };
    expect([allows(true), allows(false)]).toEqual([format.between !== undefined, false]);
  });
});
