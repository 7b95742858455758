/** Under the gateway's default deadline, so that a hung worker's requests still reach another. */
export const HUNG_STEP_MS = 20_000;
const MAX_FAILURES_IN_A_ROW = 3;

/** Steps run off the main thread, so a worker whose device has hung would otherwise go on looking alive. */
export class Watchdog {
  /** Resolves once the worker is beyond use. */
  readonly broken: Promise<Error>;
  #break: (cause: Error) => void = () => {};
  #failures = 0;

  constructor() {
    this.broken = new Promise((resolve) => (this.#break = resolve));
  }

  /** `step` resolves to whether it did anything. */
  async watch(step: Promise<boolean>): Promise<boolean> {
    const timer = setTimeout(
      () => this.#break(new Error(`A step has hung for ${HUNG_STEP_MS / 1000} s`)),
      HUNG_STEP_MS,
    );
    try {
      const stepped = await step;
      if (stepped) this.#failures = 0;
      return stepped;
    } catch (cause) {
      if (++this.#failures >= MAX_FAILURES_IN_A_ROW) {
        this.#break(new Error(`${this.#failures} steps failed in a row: ${(cause as Error).message}`, { cause }));
      }
      throw cause;
    } finally {
      clearTimeout(timer);
    }
  }
}
