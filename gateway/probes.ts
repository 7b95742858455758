import { Router } from "express";
import type { Services } from "./complete.ts";

/** Kubernetes' probes. Unlike `/health`, they pass with a pool at zero, so that the request that wakes it gets in. */
export function probes(_services: Services): Router {
  return Router().get(["/livez", "/readyz"], (_request, response) => void response.json({ status: "ok" }));
}
