import { z } from "zod";
import type { Listing } from "../catalog.ts";
import { modelField, readBody } from "../fields.ts";

/** The release whose API is imitated. Clients compare it to decide which fields to send. */
export const OLLAMA_VERSION = "0.12.11";

const NEVER = new Date(0).toISOString();
const showFields = z.object({ model: modelField, name: modelField });

const detailsOf = ({ family }: Listing) => ({
  parent_model: "",
  format: "gguf",
  family,
  families: [family],
  parameter_size: "",
  quantization_level: "",
});

/** An entry of `GET /api/tags`. */
export function describeTag(model: Listing) {
  const { id, fileBytes, fingerprint } = model;
  return { name: id, model: id, modified_at: NEVER, size: fileBytes, digest: fingerprint, details: detailsOf(model) };
}

export function readShownName(json: unknown): string | undefined {
  const { model, name } = readBody(showFields, json);
  return model || name;
}

/** The reply to `POST /api/show`. */
export function showModel(model: Listing) {
  return {
    // Continue sends a `suffix` only once it has seen that word here.
    template: "{{ .Prompt }}{{ .Suffix }}",
    parameters: model.contextTokens ? `num_ctx ${model.contextTokens}` : "",
    modelfile: "",
    license: "",
    details: detailsOf(model),
    model_info: {},
    capabilities: ["completion", "insert"],
    modified_at: NEVER,
  };
}
