import type { Options } from "../options.ts";
import { peer } from "./peer.ts";
import type { Contender } from "./server.ts";

const ATTENTION = ["-fa on", "-fa off"];
const SPECULATION = [
  "-fa on --spec-default",
  "-fa on --spec-type ngram-simple --spec-ngram-simple-size-n 3 --spec-ngram-simple-size-m 4",
];
/** A unified cache drops idle slots unless told not to, and `/infill` never gets them back from the RAM cache. */
const CACHES = ["-fa on --no-cache-idle-slots", "-fa on -kvu --no-cache-idle-slots"];
const DECODING = [...ATTENTION, "-fa on -kvu", "-fa off -kvu", "-fa on -kvu --no-cache-idle-slots"];

/** For each kind of load, the flags that the `peer-settings` suite tries, and those that won on a two-core CPU. */
export const PEER_FLAGS = {
  cold: { best: "-fa on", candidates: ATTENTION },
  batch: { best: "-fa on", candidates: DECODING },
  scattered: { best: "-fa on -kvu", candidates: DECODING },
  oneEditor: { best: "-fa on", candidates: [...ATTENTION, ...SPECULATION] },
  choices: { best: "-fa on", candidates: [...ATTENTION, ...CACHES] },
  editors: { best: "-fa on --no-cache-idle-slots", candidates: [...ATTENTION, ...CACHES] },
  oneStream: { best: "-fa on", candidates: [...ATTENTION, "-fa on -np 1"] },
  streams: { best: "-fa on --no-cache-idle-slots", candidates: [...ATTENTION, ...CACHES] },
} satisfies Record<string, { best: string; candidates: string[] }>;

export type Load = keyof typeof PEER_FLAGS;

const bestFlags = (options: Options, load: Load) => options.peerFlags ?? PEER_FLAGS[load].best;

export const bestPeer = (options: Options, load: Load): Contender => peer(options, bestFlags(options, load));

/** Suffix first: most of its cache survives a keystroke, but the model was not trained on that order. */
export const suffixFirstPeer = (options: Options, load: Load): Contender =>
  peer(options, `${bestFlags(options, load)} --spm-infill`);
