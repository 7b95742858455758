import { destination, type Logger, pino } from "pino";

const DRAIN_MS = 25_000;

/** JSON lines on standard error. Standard output is for people. */
export function createLog(level: string): Logger {
  return pino(
    { level, base: undefined, formatters: { level: (label) => ({ level: label }) } },
    destination({ dest: 2, sync: true }),
  );
}

/** On SIGTERM or Ctrl-C, closes `parts` in order and exits. A second signal exits at once. */
export function closeOnSignal(log: Logger, ...parts: { close(): Promise<void> }[]): void {
  const close = async () => {
    process.off("SIGTERM", onSignal).off("SIGINT", onSignal);
    log.info("shutting down");
    setTimeout(() => {
      log.error("requests were still running at the end of the drain time");
      process.exit(1);
    }, DRAIN_MS);
    for (const part of parts) await part.close();
    process.exit(0);
  };
  const onSignal = () => void close();
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
}
