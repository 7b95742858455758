// Apart from the engine, so that the command line can list them without loading it.
export const GPU_MODES = ["auto", "require", "off"] as const;
export type GpuMode = (typeof GPU_MODES)[number];
