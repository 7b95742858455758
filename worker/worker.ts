import { hash } from "node:crypto";
import type { Logger } from "pino";
import type { Layout, ModelCard } from "../queue/model-card.ts";
import type { Consumer } from "../queue/transport.ts";
import { JobRunner } from "./job-runner.ts";
import { ALL_LEVERS, type Levers } from "./levers.ts";
import { Pace } from "./loop/pace.ts";
import { StepLoop } from "./loop/step-loop.ts";
import type { AbilityOptions } from "./model/abilities.ts";
import { requireChecksum } from "./model/checksum.ts";
import { defaultModel, resolveModel } from "./model/download.ts";
import { startEngine } from "./model/engine.ts";
import type { GpuMode } from "./model/gpu-mode.ts";
import { type LoadedModel, loadModel } from "./model/load.ts";
import { Vocabulary } from "./model/vocabulary.ts";
import { budgetFor } from "./prompt/budget.ts";
import { PromptFitter } from "./prompt/fitter.ts";
import { Biases } from "./sampling/biases.ts";
import { Parking } from "./slots/parking.ts";
import { MAX_CHECKPOINTS, Slot } from "./slots/slot.ts";
import { SlotPool } from "./slots/slot-pool.ts";

export interface WorkerSettings extends AbilityOptions {
  model?: string;
  modelSha256?: string;
  modelsDir: string;
  pool: string;
  layout: Layout;
  gpu: GpuMode;
  threads?: number;
  slots?: number;
  contextSize: number;
  prefixTokens: number;
  suffixTokens: number;
  cacheMb: number;
}

export interface Worker extends Consumer {
  readonly busySlots: number;
  readonly parkedBytes: number;
  /** Resolves once a step has hung, or several have failed in a row. */
  readonly broken: Promise<Error>;
  readonly memory: { ramBytes: number; vramBytes: number };
  close(): Promise<void>;
}

const DEFAULT_SLOTS = { cpu: 4, gpu: 8 };
/** Jobs beyond the slots let a typed-through answer, or an editor's newer request, overtake those that wait. */
const JOBS_PER_SLOT = 4;

/** Loads one model, and wires up the parts that serve it. */
export async function startWorker(settings: WorkerSettings, log: Logger, off: Partial<Levers> = {}): Promise<Worker> {
  const levers = { ...ALL_LEVERS, ...off };
  const engine = await startEngine(settings.gpu, settings.threads, log);
  const hasGpu = engine.llama.gpu !== false;
  const slotCount = settings.slots ?? DEFAULT_SLOTS[hasGpu ? "gpu" : "cpu"];
  let loaded: LoadedModel;
  try {
    const path = await resolveModel(settings.model ?? defaultModel(hasGpu), settings.modelsDir);
    if (settings.modelSha256) await requireChecksum(path, settings.modelSha256);
    loaded = await loadModel(engine, path, { ...settings, slots: slotCount });
  } catch (error) {
    await engine.llama.dispose();
    throw error;
  }
  const { model, context, fillIn, chat, name, fileBytes, digest } = loaded;
  const family = fillIn?.family;
  for (const reason of loaded.lacks) log.warn({ reason }, family ? "serving completions only" : "serving chat only");

  const vocabulary = new Vocabulary(model, loaded.endIds);
  const { pool, layout } = settings;
  const contextTokens = context.contextSize;
  const budget = budgetFor(contextTokens, settings, levers.stillWindows);
  const card: ModelCard = {
    fingerprint: hash("sha256", JSON.stringify([pool, name, digest, family, chat, layout, budget])).slice(0, 16),
    pool,
    name,
    family,
    chat,
    layout,
    stillWindows: levers.stillWindows,
    contextTokens,
    vocabularySize: vocabulary.size,
    slots: slotCount,
    device: engine.device,
    fileBytes,
  };

  const checkpoints = { max: MAX_CHECKPOINTS, interval: false } as const;
  const slots = Array.from({ length: slotCount }, (_, id) => new Slot(id, context.getSequence({ checkpoints })));
  const parking = levers.parking ? Parking.open(settings.cacheMb * 2 ** 20, log) : undefined;
  const loop = new StepLoop(new SlotPool(slots, parking), new Pace(context.batchSize, !hasGpu), log);
  const fitter = new PromptFitter(vocabulary, budget);
  const runner = new JobRunner({ card, vocabulary, biases: new Biases(model, vocabulary), fitter, loop, levers, log });

  log.info(
    {
      model: name,
      family: family?.name,
      familyFrom: fillIn?.source,
      toolFormat: chat?.instruct ? chat.toolFormat : undefined,
      device: engine.device,
      gpuLayers: `${model.gpuLayers}/${model.fileInsights.totalLayers}`,
      threads: engine.threads,
      slots: slotCount,
      contextTokens,
    },
    "model loaded",
  );
  return {
    card,
    capacity: slotCount * JOBS_PER_SLOT,
    run: (job, emit, signal) => runner.run(job, emit, signal),
    get busySlots() {
      return loop.busySlots;
    },
    get parkedBytes() {
      return parking?.bytes ?? 0;
    },
    broken: loop.broken,
    memory: {
      ramBytes: model.memoryUsage.ram + context.memoryUsage.ram,
      vramBytes: model.memoryUsage.vram + context.memoryUsage.vram,
    },
    async close() {
      await loop.close();
      await engine.llama.dispose();
    },
  };
}
