import type { Request, RequestHandler } from "express";
import { editorOf } from "./access/owner.ts";
import { complete, type Services } from "./complete.ts";
import { findModel, listModels } from "./dialects/catalog.ts";
import type { Dialect } from "./dialects/dialect.ts";
import { readBody } from "./dialects/fields.ts";
import { completion } from "./dialects/llama/completion.ts";
import { infill } from "./dialects/llama/infill.ts";
import { describeProps } from "./dialects/llama/props.ts";
import { tokenize } from "./dialects/llama/tokenize.ts";
import { fim } from "./dialects/mistral/fim.ts";
import { generate } from "./dialects/ollama/generate.ts";
import { describeTag, OLLAMA_VERSION, readShownName, showModel } from "./dialects/ollama/models.ts";
import { chatCompletions } from "./dialects/openai/chat/completions.ts";
import { completions } from "./dialects/openai/completions.ts";
import { describeModel } from "./dialects/openai/models.ts";
import { withSegments } from "./dialects/tabby/segments.ts";
import { describeHealth, eventFields, SERVER_SETTINGS } from "./dialects/tabby/status.ts";

export interface Route {
  method: "get" | "post";
  path: string | string[];
  /** Words the route's errors. */
  dialect: Dialect;
  handle: RequestHandler;
  /** Goes ahead of the guard, so that it sees refusals too. */
  trace?: RequestHandler;
}

/** Every route that editors call. They are tried in order, so completions come first. */
export function editorRoutes(services: Services): Route[] {
  const { router, telemetry, maxTokens } = services;
  const completes = (path: Route["path"], dialect: Dialect): Route => ({
    method: "post",
    path,
    dialect,
    trace: telemetry.trace(String([path].flat()[0])),
    handle: (request, response) => complete(dialect, services, request, response),
  });
  const answers = (
    method: Route["method"],
    path: Route["path"],
    dialect: Dialect,
    answer: (request: Request) => object | string,
  ): Route => ({ method, path, dialect, handle: (request, response) => void response.send(answer(request)) });
  const named = (name: unknown) => findModel(router, typeof name === "string" ? name : undefined);

  return [
    completes("/infill", infill),
    completes("/v1/completions", withSegments(completions)),
    completes(["/completion", "/completions"], completion),
    completes("/beta/completions", completions),
    completes("/v1/fim/completions", fim),
    completes("/api/generate", generate),
    completes(["/v1/chat/completions", "/chat/completions"], chatCompletions),

    {
      method: "post",
      path: "/tokenize",
      dialect: infill,
      handle: (request, response) => tokenize(services, request, response),
    },
    answers("get", "/props", infill, ({ query }) => describeProps(named(query.model), maxTokens)),

    answers("get", ["/v1/models", "/models"], completions, () => ({
      object: "list",
      data: listModels(router).map(describeModel),
    })),
    answers("get", "/v1/models/:name", completions, ({ params }) => describeModel(named(params.name))),

    answers("get", "/", generate, () => "Ollama is running"),
    answers("get", "/api/version", generate, () => ({ version: OLLAMA_VERSION })),
    answers("get", "/api/tags", generate, () => ({ models: listModels(router).map(describeTag) })),
    answers("post", "/api/show", generate, ({ body }) => showModel(named(readShownName(body)))),

    answers("get", "/v1/health", completions, () => describeHealth(findModel(router))),
    answers("get", "/v1beta/server_setting", completions, () => SERVER_SETTINGS),
    answers("post", "/v1/events", completions, (request) => {
      const selected = readBody(eventFields, request.body).type === "select";
      const pool = router.find(undefined, editorOf(request))?.card.pool;
      if (selected && pool !== undefined) telemetry.countAccepted(pool, "selected");
      return {};
    }),
  ];
}
