import { useEffect, useState } from "preact/hooks";
import type { FleetReport } from "../fleet-report.ts";
import { call, type GatewayError } from "./gateway.ts";

const POLL_MS = 2_000;
const TIMEOUT_MS = 10_000;

export interface Fleet {
  report?: FleetReport;
  error?: GatewayError;
  /** The key that got this report or error. */
  key?: string;
}

/** Keeps asking while the page is in sight. The reply also tells whether `key` will do. */
export function useFleet(key: string): Fleet {
  const [fleet, setFleet] = useState<Fleet>({});
  useEffect(() => {
    let wanted = true;
    async function poll(): Promise<void> {
      const news = await call<FleetReport>("fleet", key, AbortSignal.timeout(TIMEOUT_MS)).then(
        (report) => ({ report }),
        (error: GatewayError) => ({ error }),
      );
      if (!wanted) return;
      setFleet({ ...news, key });
      // A hidden page is given no frames.
      setTimeout(() => requestAnimationFrame(() => wanted && void poll()), POLL_MS);
    }
    void poll();
    return () => {
      wanted = false;
    };
  }, [key]);
  return fleet;
}
