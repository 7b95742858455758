import { setMaxListeners } from "node:events";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { post, Refusal } from "../clients/http.ts";
import { vim } from "../clients/llama-plugins.ts";
import { sourceFiles } from "../data/source-files.ts";
import { cycle, inGroups, inTurn, range } from "../lists.ts";
import type { Step } from "../measure/interleave.ts";
import * as metrics from "../measure/metrics.ts";
import type { Options } from "../options.ts";
import type { Server } from "../servers/server.ts";
import { editingSession, type Turn } from "./editing-session.ts";
import type { Workload } from "./workload.ts";

export const ALONE = "alone";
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
    { source: "mixed", client: vim, stride: 2, editor, index, of: 1, requests: (options.requests ?? 100) + 1 },
  );
const suggest = (server: Server, { editor, keystroke }: Turn, over?: AbortSignal) =>
  vim.suggest(server, editor, keystroke, over);

export function flooding(options: Options): Workload {
  const floods = range(FLOOD.files).map((file) => sessionOf(options, 1, 1 + file));
  return crowding(options, {
    description: `a key with ${FLOOD.connections} requests under way that ignores Retry-After`,
    connections: FLOOD.connections,
    keystrokesABlock: 20,
    open: (server) => inTurn(floods, (turns) => suggest(server, cycle(turns, 0))),
    send: (server, connection, turn, over) =>
      suggest(server, cycle(cycle(floods, connection), connection + turn), over),
  });
}

export function chatting(options: Options): Workload {
  const files = sourceFiles("typescript", options.seed);
  let chats = 0;
  return crowding(options, {
    description: `${CHAT.connections} chats on the same worker, each a new question about ${CHAT.characters} characters of code`,
    connections: CHAT.connections,
    keystrokesABlock: 50,
    async send(server, connection, _turn, over) {
      const content = `Question ${chats}. Explain this:\n${cycle(files, chats++).text.slice(0, CHAT.characters)}`;
      const body = { messages: [{ role: "user", content }], max_tokens: CHAT.tokens, ignore_eos: true };
      // A chat that is refused would leave the typist alone, and the row would prove nothing.
      const call = { path: "/v1/chat/completions", key: `chat-${connection}`, body };
      await json(await post(server, call, over).catch(({ message }: Error) => Promise.reject(new Error(message))));
    },
  });
}

/** One editor types the same on each server. All but the one named `ALONE` also get the crowd. */
function crowding(options: Options, crowd: Crowd): Workload {
  const typist = sessionOf(options, 0, 0);
  const outcomes = { answered: 0, refused: 0 };

  const type = (server: Server, turns: Turn[]) =>
    inTurn(turns, async (turn) => {
      await sleep(options.pauseMs);
      return suggest(server, turn);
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
    setMaxListeners(0, over.signal);
    const typed = sleep(HEAD_START_MS).then(() => type(server, turns));
    const others = range(crowd.connections).map((connection) => keepSending(server, connection, over.signal));
    const [samples] = await Promise.all([typed.finally(() => over.abort()), ...others]);
    return samples;
  }

  const blocks = inGroups(typist.slice(1), crowd.keystrokesABlock).map(
    (turns): Step => ({ run: (server) => (server.name === ALONE ? type : typeCrowded)(server, turns) }),
  );
  const opening: Step = {
    opening: true,
    async run(server) {
      if (server.name !== ALONE) await crowd.open?.(server);
      return [await suggest(server, cycle(typist, 0))];
    },
  };
  return {
    description: `One ${vim.name}, alone and beside ${crowd.description}`,
    slots: 4,
    steps: [opening, ...blocks],
    metrics: [
      metrics.latency(90),
      metrics.latency(50),
      metrics.meanLatency,
      metrics.addedLatency(50),
      { name: "of the crowd, answered", of: ({ name }) => (name === ALONE ? 0 : outcomes.answered) },
      { name: "of the crowd, refused", of: ({ name }) => (name === ALONE ? 0 : outcomes.refused) },
    ],
  };
}
