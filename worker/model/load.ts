import { hash } from "node:crypto";
import { createReadStream } from "node:fs";
import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { buffer } from "node:stream/consumers";
import type { LlamaContext, LlamaModel } from "node-llama-cpp";
import { type Abilities, type AbilityOptions, abilitiesOf } from "./abilities.ts";
import type { Engine } from "./engine.ts";
import type { GpuMode } from "./gpu-mode.ts";

export interface LoadOptions extends AbilityOptions {
  gpu: GpuMode;
  slots: number;
  contextSize: number;
}

export interface LoadedModel extends Abilities {
  model: LlamaModel;
  context: LlamaContext;
  name: string;
  fileBytes: number;
  /** Tells fine-tunes of one size apart without reading the whole file. */
  digest: string;
}

const DIGESTED_BYTES = 1 << 22;

export async function loadModel(engine: Engine, path: string, options: LoadOptions): Promise<LoadedModel> {
  const { llama, threads } = engine;
  const { gpu, slots } = options;
  const model = await llama
    .loadModel({
      modelPath: path,
      // Lets a sliding-window model rewind like any other.
      defaultContextSwaFullCache: true,
      gpuLayers: gpu === "require" ? "max" : { fitContext: { contextSize: options.contextSize * slots } },
    })
    .catch(explain(`Could not load ${path}`, "Check that it is a whole GGUF file, and that it fits in memory."));
  const { totalLayers } = model.fileInsights;
  if (gpu === "require" && model.gpuLayers < totalLayers) {
    throw new Error(`--gpu require: only ${model.gpuLayers} of ${totalLayers} layers fit. Choose a smaller model.`);
  }
  const abilities = await abilitiesOf(model.fileInfo.metadata, path, options);

  const contextSize = Math.min(options.contextSize, model.trainContextSize);
  const context = await model
    .createContext({
      contextSize,
      sequences: slots,
      threads,
      batchSize: llama.gpu ? 1024 : 512,
      // The engine asks the device whether it has the kernel.
      flashAttention: "auto",
      batching: { itemPrioritizationStrategy: "firstInFirstOut" },
      failedCreationRemedy: false,
    })
    .catch(explain(`No room for ${slots} slots of ${contextSize} tokens`, "Lower --slots or --context-size."));

  const fileBytes = (await stat(path)).size;
  const start = Math.floor(fileBytes * 0.75);
  const digest = hash("sha256", await buffer(createReadStream(path, { start, end: start + DIGESTED_BYTES })));
  return { ...abilities, model, context, name: basename(path, ".gguf"), fileBytes, digest };
}

function explain(what: string, remedy: string): (cause: Error) => never {
  return (cause) => {
    throw new Error(`${what}: ${cause.message.replace(/\.$/, "")}. ${remedy}`, { cause });
  };
}
