import type { Listing } from "../catalog.ts";

/** The reply to llama.cpp's `GET /props`. */
export function describeProps({ name, slots, contextTokens = 0 }: Listing, maxTokens: number) {
  return {
    default_generation_settings: { n_ctx: contextTokens, params: { n_predict: maxTokens } },
    total_slots: slots,
    model_alias: name,
    // Clients show this as the model's name. The worker's folders are no business of theirs.
    model_path: name,
    modalities: { vision: false, audio: false },
    build_info: "midfill",
  };
}
