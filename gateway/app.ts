import express, { type ErrorRequestHandler, type Express, type RequestHandler } from "express";
import type { Logger } from "pino";
import { complete, type Services } from "./complete.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { completion } from "./dialects/llama/completion.ts";
import { infill } from "./dialects/llama/infill.ts";
import { completions } from "./dialects/openai/completions.ts";
import { HttpError, MAX_BODY_BYTES, toHttpError } from "./http-error.ts";

export function createApp(services: Services, log: Logger): Express {
  const { router } = services;
  const app = express().disable("x-powered-by").disable("etag");
  // As in llama.cpp, the content type is not checked: `curl -d` sends the wrong one.
  const json = express.json({ type: () => true, limit: MAX_BODY_BYTES, strict: false });

  const serve = (path: string, dialect: Dialect) => {
    const handler: RequestHandler = (request, response) => complete(dialect, services, request, response);
    app.post(path, json, handler, reportErrors(dialect, log));
  };
  serve("/infill", infill);
  serve("/completion", completion);
  serve("/completions", completion);
  serve("/v1/completions", completions);

  app.get("/health", (_request, response) => {
    router.route(undefined);
    response.json({ status: "ok" });
  });
  app.get("/v1/models", (_request, response) => {
    const data = router
      .pools()
      .map(({ card }) => ({ id: card.name, object: "model", created: 0, owned_by: "midfill" }));
    response.json({ object: "list", data });
  });
  app.use((request) => {
    throw new HttpError("not_found", `There is no route ${request.method} ${request.path}`);
  });
  return app.use(reportErrors(infill, log));
}

function reportErrors(dialect: Dialect, log: Logger): ErrorRequestHandler {
  return (cause: unknown, _request, response, _next) => {
    if (response.closed) return;
    const known = toHttpError(cause);
    if (!known) log.error({ err: cause }, "a request failed");
    const error = known ?? new HttpError("failed", "The gateway failed");
    if (response.headersSent) return void response.end(dialect.framing.frame(dialect.error(error)));
    if (error.code === "unavailable") response.set("Retry-After", "1");
    response.status(error.status).json(dialect.error(error));
  };
}
