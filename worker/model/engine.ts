import { availableParallelism } from "node:os";
import { getLlama, type Llama, LlamaLogLevel } from "node-llama-cpp";
import type { Logger } from "pino";
import type { GpuMode } from "./gpu-mode.ts";

export interface Engine {
  llama: Llama;
  threads: number;
  /** For people: the GPUs in use, or the CPU's vector instructions. */
  device: string;
}

/** Loads llama.cpp's prebuilt kernels for the GPU that is there, or else for this CPU. */
export async function startEngine(gpu: GpuMode, threads: number | undefined, log: Logger): Promise<Engine> {
  const llama = await getLlama({
    gpu: gpu === "off" ? false : "auto",
    build: "never",
    logLevel: LlamaLogLevel.error,
    logger: (_, message) => log.debug({ engine: message.trim() }, "engine message"),
  });
  if (gpu === "require" && !llama.gpu) {
    await llama.dispose();
    throw new Error(
      "--gpu require: no CUDA, Vulkan or Metal device is usable. Check the driver; CUDA also needs libcudart and libcublas.",
    );
  }
  llama.maxThreads = threads ?? Math.min(llama.cpuMathCores, availableParallelism());
  const details = llama.gpu
    ? await llama.getGpuDeviceNames()
    : (llama.systemInfo.match(/\b(AVX\w*|AMX\w*|NEON|SVE|DOTPROD)(?= = 1)/g) ?? []);
  return { llama, threads: llama.maxThreads, device: `${llama.gpu || "cpu"} (${details.join(", ")})` };
}
