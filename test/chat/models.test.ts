import { expect, onTestFinished, test, vi } from "vitest";
import { readRequest, toInputs } from "../../gateway/dialects/openai/chat/request.ts";
import { toTask } from "../../gateway/params.ts";
import { Vocabulary } from "../../worker/model/vocabulary.ts";
import { startMidfill } from "../support/midfill.ts";
import { scratchFile } from "../support/scratch.ts";
import { tinyModel } from "../support/tiny-model.ts";
import { ownWorker } from "../worker/tiny-worker.ts";
import { TOOLS, user } from "./conversation.ts";

const TURNS = "{% for message in messages %}{{ message.role }}: {{ message.content }}{{ eos_token }}{% endfor %}";
const BROKEN = "{% for message in messages %}";

async function eventsOf(worker, body) {
  const task = toTask({ ...toInputs(readRequest({ max_tokens: 1, ...body })), returnPrompt: true }, worker.card, {
    stream: false,
    maxTokens: 1,
  });
  const events = [];
  await worker.run({ owner: "", task }, (event) => events.push(event), new AbortController().signal);
  return events;
}

const promptSeen = async (worker, body) => (await eventsOf(worker, body)).at(-1).prompt;

test.each([TURNS, `{{ bos_token }}${TURNS}`])(
  "BOS comes once, whether or not the template writes it: %#",
  async (chatTemplate) => {
    const worker = await ownWorker(["--context-size", "256"], { vocabulary: "llama-spm", chatTemplate });
    expect(await promptSeen(worker, { messages: [user("Hi")] })).toMatch(/^<s> ?user: Hi<\/s>$/);
  },
);

test("the tool_use template is used when there are tools", async () => {
  const call =
    '<tool_call>\n{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}\n</tool_call>';
  const calls = `{% for message in messages %}{% for call in message.tool_calls or [] %}${call}{% endfor %}{% endfor %}`;
  const worker = await ownWorker([], {
    chatTemplate: TURNS,
    toolTemplate: `Tools: {{ tools | tojson }}${TURNS}${calls}`,
  });
  expect(worker.card.chat?.toolFormat).toBe("hermes");
  expect(await promptSeen(worker, { messages: [user("Hi")], tools: TOOLS })).toMatch(/^Tools: .*weather/);
  expect(await promptSeen(worker, { messages: [user("Hi")] })).toMatch(/^user: Hi/);
});

test("a long bounded string keeps to its bounds, without a walk over the vocabulary for each token", async () => {
  const worker = await ownWorker(["--context-size", "1024"], { chatTemplate: TURNS });
  const walks = vi.spyOn(Vocabulary.prototype, "acceptedFrom");
  onTestFinished(() => walks.mockRestore());
  const json_schema = { type: "string", minLength: 400, maxLength: 400 };
  const events = await eventsOf(worker, { messages: [user("Hi")], json_schema, max_tokens: 900, temperature: 0 });
  expect([...JSON.parse(events.map(({ text = "" }) => text).join(""))]).toHaveLength(400);
  expect(walks.mock.calls.length).toBeLessThan(50);
});

test("a template that cannot render stops a model that could only chat", async () => {
  await expect(ownWorker([], { markers: "none", chatTemplate: BROKEN })).rejects.toThrow(/chat template cannot render/);
});

test("a model that can also fill in reports it at start-up, and goes on", async () => {
  const midfill = await startMidfill("serve", ["--model", await tinyModel({ chatTemplate: BROKEN })]);
  onTestFinished(() => midfill.stop());
  expect(midfill.logs()).toContainEqual(
    expect.objectContaining({ level: "warn", reason: expect.stringContaining("cannot render") }),
  );
});

test("--chat-template replaces the model's own, however the file was saved", async () => {
  const file = scratchFile(
    "my template.jinja",
    "\ufeff{% for message in messages %}\r\nQ: {{ message.content }}\r\n{% endfor %}A:",
  );
  const worker = await ownWorker(["--chat-template", file], { chatTemplate: BROKEN });
  expect(await promptSeen(worker, { messages: [user("Hi")] })).toBe("Q: Hi\nA:");
  await expect(ownWorker(["--chat-template", scratchFile("a.jinja", BROKEN)])).rejects.toThrow(/cannot render/);
});
