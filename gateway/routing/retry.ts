import { Interrupted } from "../../queue/transport.ts";

/** Each needs another worker to leave while the request waits for it. */
const MAX_ATTEMPTS = 5;

/**
 * Runs `attempt` again when its worker goes away, for as long as the client has seen nothing. A job that has been on a
 * worker gets one more try only, since it may be what killed it.
 */
export async function withRetries<Result>(attempt: () => Promise<Result>, isUnseen: () => boolean): Promise<Result> {
  let starts = 0;
  for (let attempts = 1; ; attempts++) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Interrupted) || !isUnseen() || attempts === MAX_ATTEMPTS) throw error;
      if (error.started && ++starts > 1) throw error;
    }
  }
}
