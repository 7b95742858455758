import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { z } from "zod";
import { TOOLS, user } from "../chat/conversation.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";

const model = process.env.MIDFILL_CHAT_MODEL;
if (!model) console.warn("Skipped: the chat tests need an instruct model's GGUF in MIDFILL_CHAT_MODEL.");

describe.skipIf(!model && !process.env.CI)("a trained instruct model, through the openai package", () => {
  let midfill: Midfill;
  let chat: OpenAI["chat"]["completions"];
  const ask = { model: "any", temperature: 0, max_tokens: 100 };

  beforeAll(async () => {
    midfill = await startMidfill("serve", ["--model", `${model}`]);
    chat = new OpenAI({ baseURL: `${midfill.url}/v1`, apiKey: "none", maxRetries: 0 }).chat.completions;
  });
  afterAll(() => midfill.stop());

  test("answers a question, and ends by itself", async () => {
    const { choices } = await chat.create({ ...ask, messages: [user("What is the capital of France?")] });
    expect(choices[0]).toMatchObject({ message: { content: expect.stringContaining("Paris") }, finish_reason: "stop" });
  });

  test("goes on from a final assistant message", async () => {
    const messages = [user("Count to five."), { role: "assistant", content: "1, 2, 3," }];
    expect((await chat.create({ ...ask, messages })).choices[0].message.content).toMatch(/^ 4, 5/);
  });

  test("answers in a schema", async () => {
    const response_format = zodResponseFormat(z.object({ name: z.string(), age: z.int().min(0).max(150) }), "person");
    const messages = [user("Ada is 36 years old. Give her name and age as JSON.")];
    expect((await chat.parse({ ...ask, messages, response_format })).choices[0].message.parsed).toEqual({
      name: "Ada",
      age: 36,
    });
  });

  test("makes a required tool call, and uses its result", async () => {
    const tools = TOOLS.slice(0, 1);
    const messages = [user("What is the weather in Oslo?")];
    const request = { ...ask, messages, tools, tool_choice: "required", parallel_tool_calls: false };
    const [{ message, finish_reason }] = (await chat.stream(request).finalChatCompletion()).choices;
    const [call] = message.tool_calls;
    expect([finish_reason, call.function.name, JSON.parse(call.function.arguments)]).toEqual([
      "tool_calls",
      "weather",
      { city: "Oslo" },
    ]);

    messages.push(message, { role: "tool", tool_call_id: call.id, content: "It is 21 degrees and sunny in Oslo." });
    const { choices } = await chat.create({ ...ask, messages, tools, tool_choice: "none" });
    expect(choices[0].message.content).toMatch(/21|sunny/);
  });
});
