import express, { type Express } from "express";
import type { Logger } from "pino";
import type { Services } from "./complete.ts";
import { infill } from "./dialects/llama/infill.ts";
import { HttpError, MAX_BODY_BYTES } from "./http-error.ts";
import { probes } from "./probes.ts";
import { reportErrors } from "./report-errors.ts";
import { editorRoutes } from "./routes.ts";
import { describeFleet } from "./web/describe-fleet.ts";
import { pageFiles, pageForBrowsers } from "./web/page.ts";

export function createApp(services: Services, log: Logger): Express {
  const app = express().disable("x-powered-by").disable("etag");
  // As in llama.cpp, the content type is not checked: `curl -d` sends the wrong one.
  const json = express.json({ type: () => true, limit: MAX_BODY_BYTES, strict: false });

  app.get("/", pageForBrowsers);
  for (const { method, path, dialect, handle, trace = [] } of editorRoutes(services)) {
    app[method](path, trace, services.guard, json, handle, reportErrors(dialect, log));
  }
  app.get("/health", (_request, response) => {
    services.router.route(undefined);
    response.json({ status: "ok" });
  });
  app.get("/fleet", services.guard, (_request, response) => {
    response.set("Cache-Control", "no-store").json(describeFleet(services.telemetry, services.dispatcher.connected));
  });
  app.use("/page", pageFiles);
  app.use(probes(services));
  app.use((request) => {
    throw new HttpError("not_found", `There is no route ${request.method} ${request.path}`);
  });
  return app.use(reportErrors(infill, log));
}
