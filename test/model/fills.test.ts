import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { EASY_FILLS } from "../../cli/check/easy-fills.ts";
import { LAYOUTS } from "../../queue/model-card.ts";
import { PLUGINS } from "../clients/plugins.ts";
import { type Midfill, startMidfill } from "../support/midfill.ts";
import { redisMissing, startRedis } from "../support/redis.ts";

interface Editor {
  above: string;
  line: string;
  below: string;
}

type Route = (editor: Editor, fields: object) => Promise<string>;

describe.skipIf(redisMissing)("a trained model behind Redis, a gateway and a worker", () => {
  let redis: Awaited<ReturnType<typeof startRedis>>;
  let gateway: Midfill;
  const workers: Midfill[] = [];

  // One pool for each layout, which a request selects by its model name.
  beforeAll(async () => {
    redis = await startRedis();
    const flags = ["--redis-url", redis.url];
    for (const layout of LAYOUTS) {
      workers.push(await startMidfill("worker", [...flags, "--pool", layout, "--layout", layout, "--slots", "1"]));
    }
    gateway = await startMidfill("gateway", [...flags, "--pool", "typed-last"]);
  });

  afterAll(async () => {
    await Promise.all([gateway, ...workers].map((midfill) => midfill?.stop()));
    await redis?.stop();
  });

  async function post(path: string, body: object) {
    const response = await fetch(gateway.url + path, {
      method: "POST",
      body: JSON.stringify({ max_tokens: 12, ...body }),
    });
    const reply = await response.text();
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${reply}`);
    return JSON.parse(reply);
  }

  const routes: Record<string, Route> = {
    "/infill": async ({ above, line, below }, fields) =>
      (await post("/infill", { input_prefix: above, prompt: line, input_suffix: below, ...fields })).content,
    "/v1/completions": async ({ above, line, below }, fields) =>
      (await post("/v1/completions", { prompt: above + line, suffix: below, ...fields })).choices[0].text,
  };

  // Their defaults sample, and let the model stay silent. Only the seed is added.
  test.each(["llama.vim", "llama.vscode"])("gives %s's default request the right suggestion", async (plugin) => {
    const { path, body } = PLUGINS[plugin];
    const { above, line, below, answer } = EASY_FILLS.at(-1);
    const reply = await post(path, { ...body, input_prefix: above, prompt: line, input_suffix: below, seed: 1 });
    expect([reply].flat().map(({ content }) => content.slice(0, answer.length))).toContain(answer);
  });

  describe.each(Object.entries(routes))("on %s", (_, suggest) => {
    describe.each(LAYOUTS)("in the %s layout", (model) => {
      test.each(EASY_FILLS)("fills in $answer after $line", async ({ answer, ...editor }) => {
        expect((await suggest(editor, { model, stop: ["\n"] })).slice(0, answer.length)).toBe(answer);
      });
    });

    test("continues a word, with only the new characters", async () => {
      const editor = { above: "def mean(values):\n", line: "    return sum(values) / len(val", below: "\n" };
      expect(await suggest(editor, { stop: ["\n"] })).toBe("ues)");
    });

    test("leaves out the quote and the bracket that the editor has closed", async () => {
      expect(await suggest({ above: "", line: "print('Hello, wo", below: "')\n" }, {})).toMatch(/^rld[^')]*$/);
    });

    test("suggests the same for Windows line ends, and writes them", async () => {
      const above = "class Point:\n    def __init__(self, x, y, z):\n        self.x = x\n";
      const editor = { above, line: "        self.", below: "\n\n    def norm(self):\n        pass\n" };
      const windows = (text: string) => text.replaceAll("\n", "\r\n");
      const unix = await suggest(editor, {});
      expect(unix).toContain("\n");
      expect(await suggest({ ...editor, above: windows(above), below: windows(editor.below) }, {})).toBe(windows(unix));
    });
  });
});
