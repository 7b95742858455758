import type { Options } from "../options.ts";
import type { Load } from "../servers/peer-flags.ts";
import type { Contender } from "../servers/server.ts";
import type { Workload } from "../workloads/workload.ts";

export interface Row {
  /** The first is the baseline. */
  contenders: Contender[];
  /** Made on demand: a row that does not run needs no data. */
  workload: () => Workload;
  /** What the peer's flags were chosen for. */
  load?: Load;
}

export type Suite = (options: Options) => Record<string, Row>;
