import express, { type Express } from "express";
import type { Logger } from "pino";
import type { Services } from "./complete.ts";
import { infill } from "./dialects/llama/infill.ts";
import { HttpError, MAX_BODY_BYTES } from "./http-error.ts";
import { probes } from "./probes.ts";
import { reportErrors } from "./report-errors.ts";
import { editorRoutes } from "./routes.ts";

export function createApp(services: Services, log: Logger): Express {
  const app = express().disable("x-powered-by").disable("etag");
  // As in llama.cpp, the content type is not checked: `curl -d` sends the wrong one.
  const json = express.json({ type: () => true, limit: MAX_BODY_BYTES, strict: false });

  for (const { method, path, dialect, handle, trace = [] } of editorRoutes(services)) {
    app[method](path, trace, services.guard, json, handle, reportErrors(dialect, log));
  }
  app.get("/health", (_request, response) => {
    services.router.route(undefined);
    response.json({ status: "ok" });
  });
  app.use(probes(services));
  app.use((request) => {
    throw new HttpError("not_found", `There is no route ${request.method} ${request.path}`);
  });
  return app.use(reportErrors(infill, log));
}
