import type { WorkerSettings } from "../../worker/worker.ts";
import { checkGateway } from "./check-gateway.ts";

export interface CheckSettings extends WorkerSettings {
  logLevel: string;
  url?: string;
  key?: string;
}

/** Tests a running gateway if one is named, and else a model. Rejects with the cause of a failure. */
export async function check(settings: CheckSettings, files: string[]): Promise<void> {
  // Loaded only here, so that a gateway can be tested from a machine that cannot run the engine.
  if (settings.url === undefined) return (await import("./check-model.ts")).checkModel(settings, files);
  if (files.length > 0) throw new Error("Source files are for checking a model. Leave out either them or --url.");
  return checkGateway(settings.url, settings.key);
}
