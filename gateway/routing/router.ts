import type { ModelCard } from "../../queue/model-card.ts";
import type { Dispatcher, KnownModel } from "../../queue/transport.ts";
import { HttpError } from "../http-error.ts";

/** Turns the model name that a client sent into the model that answers. */
export class Router {
  readonly #dispatcher: Dispatcher;
  readonly #defaultPool: string;

  constructor(dispatcher: Dispatcher, defaultPool: string) {
    this.#dispatcher = dispatcher;
    this.#defaultPool = defaultPool;
  }

  /** One model for each pool, the default first, whether or not a worker is up. */
  pools(): KnownModel[] {
    const rank = ({ card }: KnownModel) => (card.pool === this.#defaultPool ? 0 : 1);
    const models = this.#dispatcher.models().toSorted((a, b) => rank(a) - rank(b) || b.workers - a.workers);
    return models.filter((model) => model === models.find(({ card }) => card.pool === model.card.pool));
  }

  /** Plugins send all manner of names. Any that matches no pool and no pool's model means the default pool. */
  find(name: string | undefined): KnownModel | undefined {
    const pools = this.pools();
    return (
      pools.find(({ card }) => card.pool === name) ??
      pools.find(({ card }) => card.name === name) ??
      pools.find(({ card }) => card.pool === this.#defaultPool)
    );
  }

  /** As `find`, but only a model that can answer now. */
  route(name: string | undefined): ModelCard {
    const model = this.find(name);
    if (model && model.workers > 0) return model.card;
    throw new HttpError("unavailable", `No worker is serving the pool "${model?.card.pool ?? this.#defaultPool}"`);
  }
}
