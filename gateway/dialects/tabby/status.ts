import { z } from "zod";
import type { Listing } from "../catalog.ts";
import { shortText } from "../fields.ts";

/** Tabby's editors complete only with a `model`, and need a `version`. Without a `chat_model` they keep chat off. */
export function describeHealth({ name, device }: Listing) {
  return {
    model: name,
    device,
    arch: "",
    cpu_info: "",
    cpu_count: 0,
    cuda_devices: [],
    // A number here would be taken for a release of Tabby.
    version: { build_date: "", build_timestamp: "", git_sha: "", git_describe: "midfill" },
    webserver: false,
  };
}

export const SERVER_SETTINGS = { disable_client_side_telemetry: true };

/** What became of a suggestion. It is counted, and not kept. */
export const eventFields = z.object({ type: shortText, completion_id: shortText, choice_index: z.int().min(0) });
