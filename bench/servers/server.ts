export interface Server {
  name: string;
  kind: "peer" | "midfill";
  url: string;
  /** The process whose CPU time and memory are reported. */
  pid: number;
}

export interface Contender extends Pick<Server, "name" | "kind"> {
  /** Starts it with room for `slots` prompts. `stopProcesses` ends it. */
  start(slots: number): Promise<Pick<Server, "url" | "pid">>;
}
