import OpenAI from "openai";
import { zodResponseFormat } from "openai/helpers/zod";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { clientOf, PREFIX, SUFFIX } from "../gateway/server.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { realTemplates } from "../support/vocabularies.ts";
import { TOOLS, user } from "./conversation.ts";

const TEMPLATES = await realTemplates();
const BASE = await tinyModel({ chatTemplate: TEMPLATES["Qwen-Qwen2.5-7B-Instruct"] });
/** Its tool calls open with a control token, and it writes one as soon as it may. */
const INSTRUCT = await tinyModel({
  chatTemplate: TEMPLATES["mistralai-Mistral-Nemo-Instruct-2407"],
  markers: ["[INST]", "[/INST]", "[TOOL_CALLS]", "[TOOL_RESULTS]", "[/TOOL_RESULTS]"],
  favours: ["[TOOL_CALLS]"],
});

describe.skipIf(redisMissing)("through Redis, with a base model's pool and a chat pool", () => {
  const started: { stop(): unknown }[] = [];
  let redisUrl: string;
  let gateway: ReturnType<typeof clientOf>;
  let openai: OpenAI;
  let withoutChatPool;
  const start = async (command, ...flags) => {
    const midfill = await startMidfill(command, ["--redis-url", redisUrl, "--log-level", "debug", ...flags]);
    started.unshift(midfill);
    return midfill;
  };
  const ask = { model: "anything", messages: [user("Hello")], temperature: 0, max_tokens: 200 };
  const chat = (fields = {}) => gateway.send("/v1/chat/completions", { ...ask, ...fields });

  beforeAll(async () => {
    const redis = await startRedis();
    started.push(redis);
    redisUrl = redis.url;
    await start("worker", "--model", BASE, "--context-size", "2048");
    gateway = clientOf((await start("gateway")).url);
    openai = new OpenAI({ baseURL: `${gateway.url}/v1`, apiKey: "none", maxRetries: 0 });
    withoutChatPool = await chat();
    await start("worker", "--model", INSTRUCT, "--context-size", "2048", "--pool", "chat");
    await vi.waitUntil(async () => (await chat({ max_tokens: 1 })).status === 200, 20_000);
  });
  afterAll(async () => {
    for (const each of started) await each.stop();
  });

  test("without a chat pool, the error says how to get one", () => {
    expect(withoutChatPool).toMatchObject({
      status: 404,
      json: { error: { message: expect.stringContaining("--pool chat") } },
    });
  });

  test("a chat goes to the chat pool even under the base model's name, and a fill-in is refused there", async () => {
    const { json: filled } = await gateway.infill({ n_predict: 1 });
    const { json: answered } = await chat({ model: filled.model, max_tokens: 1 });
    expect(INSTRUCT).toContain(answered.model);
    expect(await gateway.infill({ model: "chat" })).toMatchObject({
      status: 400,
      raw: expect.stringContaining("cannot fill in"),
    });
  });

  test("a streamed chat equals an unstreamed one, and its next turn finds the cache", async () => {
    const request = { ...ask, max_tokens: 12, messages: [user("Tell me more. ".repeat(10))] };
    const whole = await openai.chat.completions.create(request);
    const streamed = await openai.chat.completions
      .stream({ ...request, stream_options: { include_usage: true } })
      .finalChatCompletion();
    const { message } = whole.choices[0];
    expect(message.content).not.toBe("");
    expect(streamed.choices[0]).toMatchObject({
      message: { role: "assistant", content: message.content },
      finish_reason: "length",
    });
    expect(streamed.usage?.completion_tokens).toBe(12);
    const next = await openai.chat.completions.create({
      ...request,
      messages: [...request.messages, message, user("And?")],
    });
    expect(next.usage?.prompt_tokens_details?.cached_tokens).toBeGreaterThanOrEqual(whole.usage.prompt_tokens);
  });

  test("every sampled choice fits the schema", async () => {
    const type = z.object({
      name: z.string().max(6),
      age: z.int().min(1).max(120),
      tags: z.array(z.enum(["a", "b"])).max(2),
    });
    const response_format = zodResponseFormat(type, "person");
    const { choices } = await openai.chat.completions.parse({
      ...ask,
      max_tokens: 400,
      temperature: 1.5,
      n: 4,
      seed: 1,
      response_format,
    });
    expect(
      choices.map(({ message, finish_reason }) => [type.safeParse(message.parsed).success, finish_reason]),
    ).toEqual(Array(4).fill([true, "stop"]));
    expect(new Set(choices.map(({ message }) => message.content)).size).toBeGreaterThan(1);
  });

  test("with tool_choice auto, the model's own trigger starts a call, streamed or not, and the call can be answered", async () => {
    const request = { ...ask, tools: TOOLS, parallel_tool_calls: false };
    const [whole] = (await openai.chat.completions.create(request)).choices;
    const [streamed] = (await openai.chat.completions.stream(request).finalChatCompletion()).choices;
    const [call] = whole.message.tool_calls ?? [];
    expect(whole.finish_reason).toBe("tool_calls");
    expect(["weather", "clock"]).toContain(call.function.name);
    expect(streamed).toMatchObject({
      finish_reason: "tool_calls",
      message: { tool_calls: [{ function: call.function }] },
    });

    const messages = [...ask.messages, whole.message, { role: "tool", tool_call_id: call.id, content: "Noon" }];
    const { json } = await chat({ messages, tools: TOOLS, tool_choice: "none", max_tokens: 4 });
    expect(json.choices[0].message).toEqual({ role: "assistant", content: expect.any(String), refusal: null });
  });

  test.each(["weather", "clock"])("tool_choice can name %s", async (name) => {
    const { json } = await chat({ tools: TOOLS, tool_choice: { type: "function", function: { name } } });
    const [call, another] = json.choices[0].message.tool_calls;
    expect([call.function.name, another]).toEqual([name, undefined]);
    expect(Object.keys(JSON.parse(call.function.arguments))).toEqual(name === "weather" ? ["city"] : []);
  });

  const grammar = 'root ::= "é" [0-9]{2} "\\n" ("yes" | "no")';
  const schema = { enum: ["é12\nyes"] };
  test.each([
    ["/infill", { input_prefix: `${PREFIX}valu`, input_suffix: SUFFIX, grammar }, /^é\d\d\n(yes|no)$/],
    ["/completion", { prompt: "a", json_schema: schema }, /^"é12\\nyes"$/],
    ["/v1/completions", { prompt: "a", suffix: "", grammar, stream: true }, /^é\d\d\n(yes|no)$/],
    ["/v1/completions", { prompt: "a", max_tokens: 1, response_format: { type: "json_object" } }, /^\{/],
    ["/api/generate", { prompt: "a", format: schema }, /^"é12\\nyes"$/],
  ])("%s follows its grammar: %#", async (path, body, shape) => {
    expect((await gateway.send(path, body)).text).toMatch(shape);
  });

  test("a grammar that cannot be followed fails alone, and is in no log", async () => {
    const ambiguous = 'root ::= "secret" deep\ndeep ::= "a" deep "b" | "a" deep "c"';
    const [bad, good] = await Promise.all([
      gateway.send("/completion", { prompt: "a", grammar: ambiguous }),
      gateway.send("/completion", { prompt: "b", n_predict: 100 }),
    ]);
    expect([bad.status, good.status]).toEqual([400, 200]);
    expect(bad.json.error.message).toContain("too many ways");
    expect(started.map((each) => (each as Midfill).stderr).join()).not.toContain("secret");
  });

  const deep = JSON.parse(`${'{"items":'.repeat(500)}{}${"}".repeat(500)}`);
  const strictTool = {
    type: "function",
    function: { name: "f", strict: true, parameters: { properties: { a: { pattern: "a" } } } },
  };
  test.each([
    ["messages", { messages: [] }],
    ["messages[0].role", { messages: [{ role: "robot", content: "" }] }],
    ["messages[0].content[0].type", { messages: [{ role: "user", content: [{ type: "image_url" }] }] }],
    ["messages", { messages: [user("long ".repeat(100_000))] }],
    ["tools", { tools: TOOLS, grammar }],
    ["tools", { tools: TOOLS, response_format: { type: "json_object" } }],
    ["tools[0].function.name", { tools: [{ type: "function", function: { name: "a b" } }] }],
    ["tools[0].function.parameters", { tools: [strictTool] }],
    ["tool_choice", { tool_choice: "required" }],
    ["grammar", { grammar: "root ::= (" }],
    ["grammar", { grammar: `root ::= "${"a".repeat(70_000)}"` }],
    ["grammar", { grammar, json_schema: {} }],
    ["json_schema", { json_schema: deep }],
  ])("a bad %s is a 400 that names it: %#", async (param, fields) => {
    expect(await chat(fields)).toMatchObject({ status: 400, json: { error: { param } } });
  });
});
