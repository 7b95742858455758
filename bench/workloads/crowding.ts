import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { post, Refusal } from "../clients/http.ts";
import { vim } from "../clients/llama-plugins.ts";
import { sourceFiles } from "../data/source-files.ts";
import { cycle, inGroups, inTurn, range } from "../lists.ts";
import type { Run, Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { editingSession, type Turn } from "./editing-session.ts";
import type { Workload } from "./workload.ts";

const HEAD_START_MS = 500;
const FLOOD = { connections: 48, files: 8 };
const CHAT = { connections: 3, characters: 2_000, tokens: 256 };

/** Other work for the same workers. */
interface Crowd {
  description: string;
  connections: number;
  /** Enough for the crowd to get into its stride. */
  keystrokesABlock: number;
  open?: (server: Server) => Promise<unknown>;
  send(server: Server, connection: number, turn: number, over: AbortSignal): Promise<unknown>;
}

const sessionOf = (options: Options, editor: number, index: number) =>
  editingSession(
    { ...options, sharedKey: false },
    { source: "mixed", client: vim, stride: 1, editor, index, of: 1, requests: (options.requests ?? 80) * 2 + 1 },
  );
const suggest = (server: Server, { editor, keystroke }: Turn) => vim.suggest(server, editor, keystroke);

export function flooding(options: Options): Workload {
  const floods = range(FLOOD.files).map((file) => sessionOf(options, 1, 1 + file));
  return crowding(options, {
    description: `a key with ${FLOOD.connections} requests under way that ignores Retry-After`,
    connections: FLOOD.connections,
    keystrokesABlock: 10,
    open: (server) => inTurn(floods, (turns) => suggest(server, cycle(turns, 0))),
    send: (server, connection, turn) => suggest(server, cycle(cycle(floods, connection), connection + turn)),
  });
}

export function chatting(options: Options): Workload {
  const files = sourceFiles("typescript", options.seed);
  let chats = 0;
  return crowding(options, {
    description: `${CHAT.connections} chats on the same worker, each a new question about ${CHAT.characters} characters of code`,
    connections: CHAT.connections,
    keystrokesABlock: 40,
    async send(server, connection, _turn, over) {
      const content = `Question ${chats}. Explain this:\n${cycle(files, chats++).text.slice(0, CHAT.characters)}`;
      const body = { messages: [{ role: "user", content }], max_tokens: CHAT.tokens, ignore_eos: true };
      await json(await post(server, { path: "/v1/chat/completions", key: `chat-${connection}`, body }, over));
    },
  });
}

/** One editor types, by turns alone and beside a crowd. */
function crowding(options: Options, crowd: Crowd): Workload {
  const typist = sessionOf(options, 0, 0);
  const outcomes = { answered: 0, refused: 0 };

  const type = (server: Server, turns: Turn[], label: string) =>
    inTurn(turns, async (turn) => {
      await sleep(options.pauseMs);
      return { ...(await suggest(server, turn)), label };
    });

  async function keepSending(server: Server, connection: number, over: AbortSignal): Promise<void> {
    for (let turn = 0; !over.aborted; turn++) {
      try {
        await crowd.send(server, connection, turn, over);
        outcomes.answered++;
      } catch (error) {
        if (error instanceof Refusal) outcomes.refused++;
        else if (!over.aborted) throw error;
      }
    }
  }

  async function typeCrowded(server: Server, turns: Turn[]) {
    const over = new AbortController();
    const typed = sleep(HEAD_START_MS).then(() => type(server, turns, "crowded"));
    const others = range(crowd.connections).map((connection) => keepSending(server, connection, over.signal));
    const [samples] = await Promise.all([typed.finally(() => over.abort()), ...others]);
    return samples;
  }

  // Short blocks, in the order ABBA, so that both sides get the same mix of lines.
  const blocks = inGroups(typist.slice(1), crowd.keystrokesABlock).map(
    (turns, index): Step => ({
      run: (server) => ([0, 3].includes(index % 4) ? type(server, turns, "alone") : typeCrowded(server, turns)),
    }),
  );
  const opening: Step = {
    opening: true,
    async run(server) {
      await crowd.open?.(server);
      return [await suggest(server, cycle(typist, 0))];
    },
  };
  const p90 = (run: Run, label: string) => metrics.latency(90, label).of(run);
  return {
    description: `One ${vim.name}, alone and beside ${crowd.description}`,
    slots: 4,
    steps: [opening, ...blocks],
    metrics: [
      { name: "p90 crowded over p90 alone", of: (run) => p90(run, "crowded") / p90(run, "alone") },
      ...[90, 50].flatMap((percent) => ["alone", "crowded"].map((label) => metrics.latency(percent, label))),
      ...["alone", "crowded"].map(
        (label): metrics.Metric => ({
          name: `${label} p50 outside the engine, ms`,
          of: (run) =>
            metrics
              .addedLatency(50)
              .of({ ...run, blocks: run.blocks.filter(({ samples }) => samples[0]?.label === label) }),
        }),
      ),
      { name: "of the crowd, answered", of: () => outcomes.answered },
      { name: "of the crowd, refused", of: () => outcomes.refused },
    ],
  };
}
