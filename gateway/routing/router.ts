import { hash } from "node:crypto";
import type { ModelCard } from "../../queue/model-card.ts";
import type { Dispatcher, KnownModel } from "../../queue/transport.ts";
import { HttpError } from "../http-error.ts";
import type { Split } from "./aliases.ts";

export class NoWorker extends HttpError {
  readonly pool: string;

  constructor(pool: string) {
    super("unavailable", `No worker is serving the pool "${pool}"`);
    this.pool = pool;
  }
}

/** Turns the model name that a client sent into the model that answers. */
export class Router {
  readonly #dispatcher: Pick<Dispatcher, "models" | "connected">;
  readonly #defaultName: string;
  readonly #aliases: Map<string, Split>;
  readonly #chatName: string;

  constructor(
    dispatcher: Pick<Dispatcher, "models" | "connected">,
    defaultName: string,
    aliases = new Map<string, Split>(),
    chatName = "chat",
  ) {
    this.#dispatcher = dispatcher;
    this.#defaultName = defaultName;
    this.#aliases = aliases;
    this.#chatName = chatName;
  }

  /** One model for each pool, the default first, whether or not a worker is up. */
  pools(): KnownModel[] {
    const defaults = this.#splitOf(this.#defaultName);
    const weight = ({ card }: KnownModel) => defaults.get(card.pool) ?? 0;
    const models = this.#dispatcher.models().toSorted((a, b) => weight(b) - weight(a) || b.workers - a.workers);
    return models.filter((model) => model === models.find(({ card }) => card.pool === model.card.pool));
  }

  /** Also those that settings name, and that no worker has served yet. */
  poolNames(): string[] {
    const named = [this.#splitOf(this.#defaultName), ...this.#aliases.values()].flatMap((split) => [...split.keys()]);
    return [...new Set([...this.pools().map(({ card }) => card.pool), ...named])];
  }

  /** One `editor` always gets the same side of a split, unless that side has no worker and another has. */
  find(name: string | undefined, editor = ""): KnownModel | undefined {
    const models = this.#dispatcher.models();
    const split = this.#resolve(name, models);
    const known = models.filter(({ card }) => split.has(card.pool));
    const served = known.filter(({ workers }) => workers > 0);
    const open = served.length > 0 ? served : known;
    const side = draw(editor, open, ({ card }) => [card.pool, split.get(card.pool) ?? 0]);
    // A pool runs two models while it changes over, and its editors cross as its workers do.
    const inPool = open.filter(({ card }) => card.pool === side?.card.pool);
    return draw(editor, inPool, ({ card, workers }) => [card.fingerprint, workers]);
  }

  /** As `find`, but only a model that can answer now. */
  route(name: string | undefined, editor?: string): ModelCard {
    if (!this.#dispatcher.connected) throw new HttpError("unavailable", "The gateway cannot reach Redis");
    const model = this.find(name, editor);
    if (model && model.workers > 0) return model.card;
    const [pool = this.#defaultName] = model ? [model.card.pool] : this.#resolve(name, []).keys();
    throw new NoWorker(pool);
  }

  /** Plugins chat under the name that they complete with, so a base model's name means the chat pool too. */
  routeChat(name: string | undefined, editor?: string): ModelCard {
    const names = [...this.poolNames(), ...this.#aliases.keys()];
    const isNamed = names.includes(name ?? "") || this.pools().some(({ card }) => card.name === name);
    const { card } = this.find(name, editor) ?? {};
    const chats = card ? card.chat?.instruct : isNamed;
    if (chats && isNamed) return this.route(name, editor);
    if (names.includes(this.#chatName)) return this.route(this.#chatName, editor);
    if (chats || !card) return this.route(name, editor);
    const remedy = `Start a worker with an instruct model and --pool ${this.#chatName}, or name its pool with --chat-pool`;
    throw new HttpError("not_found", `No pool serves chat. ${remedy}`);
  }

  /** Plugins send all manner of names. Any that is no alias, pool or pool's model means the default. */
  #resolve(name: string | undefined, models: KnownModel[]): Split {
    const alias = name === undefined ? undefined : this.#aliases.get(name);
    if (alias) return alias;
    const pool = models.find(({ card }) => card.pool === name)?.card.pool;
    if (pool !== undefined) return only(pool);
    const defaults = this.#splitOf(this.#defaultName);
    const named = models.filter(({ card }) => card.name === name);
    const model = named.find(({ card }) => defaults.has(card.pool)) ?? named[0];
    return model ? only(model.card.pool) : defaults;
  }

  #splitOf(name: string): Split {
    return this.#aliases.get(name) ?? only(name);
  }
}

const only = (pool: string): Split => new Map([[pool, 1]]);

/** Weighted rendezvous hashing: every gateway draws the same, and a change of weights moves as few editors as it can. */
function draw<Item>(editor: string, items: Item[], lotOf: (item: Item) => [string, number]): Item | undefined {
  if (items.length < 2) return items[0];
  const score = (item: Item) => {
    const [name, weight] = lotOf(item);
    return weight / -Math.log((hash("sha256", `${editor}\n${name}`, "buffer").readUInt32BE() + 0.5) / 2 ** 32);
  };
  return items.reduce((leader, item) => (score(item) > score(leader) ? item : leader));
}
