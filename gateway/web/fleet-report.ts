/** The reply to `GET /fleet`. It holds counts and the names of machines and models: no code, and no key's name. */
export interface FleetReport {
  /** Whether the gateway can reach its queue. If not, it knows of no pools. */
  connected: boolean;
  periodSeconds: number;
  pools: PoolReport[];
}

export interface PoolReport {
  name: string;
  /** The one that it runs, or last ran. It has no family if it cannot fill in. */
  model: { name: string; family: string | null; contextTokens: number; markers: string[] } | null;
  workers: WorkerReport[];
  /** These four are means over the last seconds. */
  busySlots: number;
  waiting: number;
  servedPerSecond: number;
  shedPerSecond: number;
  /** Oldest first. The last one is still open. */
  periods: Figures[];
  /** Over all the periods. */
  overall: Figures;
}

export interface WorkerReport {
  name: string;
  model: string;
  device: string;
  slots: number;
  busySlots: number;
}

/** Of keystrokes. Null where there was nothing to measure. */
export interface Figures {
  medianMs: number | null;
  p90Ms: number | null;
  warmShare: number | null;
  acceptedShare: number | null;
}
