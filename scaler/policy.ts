export interface Tuning {
  /** The share of a pool's slots that should be in use. */
  utilization: number;
  /** How long a worker stays after it was last needed. */
  holdSeconds: number;
  /** The least time between the removal of one worker and the next. */
  stepSeconds: number;
  /** How long the last worker stays after the last request, where zero is allowed. */
  idleSeconds: number;
}

/** `bench/scaling` chose the first two. */
export const DEFAULT_TUNING: Tuning = { utilization: 0.3, holdSeconds: 900, stepSeconds: 60, idleSeconds: 1800 };

export interface Situation {
  nowSeconds: number;
  /** Workers that have been asked for, whether or not they are up yet. */
  replicas: number;
  /** In workers kept fully busy. Undefined while it is not known. */
  demand: number | undefined;
  min: number;
  max: number;
}

/** A reason not to go below `replicas` for a while. */
export interface Hold {
  replicas: number;
  untilSeconds: number;
}

export interface Decision {
  replicas: number;
  /** For the next decision. */
  holds: Hold[];
}

/** Up at once, and down by one worker at a time. `earlier` is undefined for a pool's first decision. */
export function decide(situation: Situation, tuning: Tuning, earlier?: Hold[]): Decision {
  const { nowSeconds, replicas, demand, min, max } = situation;
  const holds = (earlier ?? []).filter(({ untilSeconds }) => untilSeconds > nowSeconds);
  const hold = (count: number, seconds: number) => holds.push({ replicas: count, untilSeconds: nowSeconds + seconds });

  const wanted = demand === undefined ? replicas : Math.ceil(demand / tuning.utilization);
  // What went on before the first look is unknown, so every worker may have been needed.
  const needed = earlier ? wanted : Math.max(wanted, replicas);
  hold(needed, tuning.holdSeconds);
  hold(Math.min(needed, 1), tuning.idleSeconds);

  const isSpare = holds.every((held) => held.replicas < replicas);
  const next = Math.min(max, Math.max(min, wanted, isSpare ? replicas - 1 : replicas));
  if (next < replicas) hold(next, tuning.stepSeconds);
  return { replicas: next, holds };
}
