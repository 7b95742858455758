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
      die();
    }, DRAIN_MS);
    for (const part of parts) await part.close();
    process.exit(0);
  };
  const onSignal = () => void close();
  process.on("SIGTERM", onSignal).on("SIGINT", onSignal);
}

/** Its connections close with it, and gateways take its jobs elsewhere as they do after any crash. */
export function dieWhenBroken(log: Logger, broken: Promise<Error>): void {
  void broken.then(({ message }) => {
    log.fatal({ reason: message }, "the model no longer works; exiting");
    die();
  });
}

/** `process.exit` waits for the engine's threads, and one of them may be what hangs. */
const die = () => process.kill(process.pid, "SIGKILL");
