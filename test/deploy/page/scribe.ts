import { vi } from "vitest";
import { inProcessQueue } from "../../../queue/in-process.ts";
import type { ModelCard } from "../../../queue/model-card.ts";
import type { RunJob } from "../../../queue/transport.ts";
import { openGateway, USAGE } from "../../access/gateway.ts";
import { CARD } from "../../queue/puppet.ts";

const usage = { ...USAGE, promptTokens: 120, cachedTokens: 90, outputTokens: 1 };

/** A worker that suggests what the test tells it to, when it does. */
export class Scribe {
  readonly card: ModelCard;
  readonly capacity = 4;
  busySlots = 0;
  /** By the cursor's line, up to the cursor and without its indent. */
  readonly #asked = new Map<string, { signal: AbortSignal; suggest: (text: string) => void }>();

  constructor(card: Partial<ModelCard> = {}) {
    this.card = { ...CARD, slots: this.capacity, ...card };
  }

  readonly run: RunJob = ({ task }, emit, signal) =>
    new Promise((finish, fail) => {
      signal.addEventListener("abort", () => fail(signal.reason));
      const suggest = (text: string) => {
        emit({ type: "text", choice: 0, text, tokens: [] });
        emit({ type: "end", choice: 0, finish: { reason: "end" }, usage, prompt: `before ${text}` });
        finish();
      };
      if (task.kind === "complete")
        this.#asked.set(task.surroundings?.lineStart.trimStart() ?? "", { signal, suggest });
    });

  async asked(line: string) {
    const request = await vi.waitUntil(() => this.#asked.get(line), { interval: 5, timeout: 60_000 });
    this.#asked.delete(line);
    return request;
  }

  async suggest(line: string, text: string): Promise<void> {
    (await this.asked(line)).suggest(text);
  }
}

export async function openScribe(settings: Parameters<typeof openGateway>[0] = {}, card?: Partial<ModelCard>) {
  const scribe = new Scribe(card);
  const queue = inProcessQueue(scribe, { maxWaitMs: 60_000, deadlineMs: 60_000 });
  return { scribe, url: await openGateway(settings, queue) };
}
