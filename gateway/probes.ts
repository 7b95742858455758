import { Router } from "express";
import type { Services } from "./complete.ts";

/** Kubernetes' probes. Unlike `/health`, they pass with a pool at zero, so that the request that wakes it gets in. */
export function probes({ isReady }: Services): Router {
  return Router()
    .get("/livez", (_request, response) => void response.json({ status: "ok" }))
    .get("/readyz", (_request, response) => {
      if (isReady()) response.json({ status: "ok" });
      else response.status(503).json({ status: "unavailable" });
    });
}
