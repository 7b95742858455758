import { execFileSync } from "node:child_process";
import { copyFileSync, existsSync, mkdirSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { llamaCppSource } from "../data/llama-cpp-source.ts";
import { PACKAGES } from "../paths.ts";

const CONFIGURATION = [
  "-DCMAKE_BUILD_TYPE=Release",
  "-DBUILD_SHARED_LIBS=ON",
  "-DGGML_BACKEND_DL=ON",
  "-DGGML_NATIVE=OFF",
  "-DGGML_CPU=OFF",
  "-DLLAMA_OPENSSL=OFF",
  "-DLLAMA_USE_PREBUILT_UI=OFF",
];

/**
 * The path of a llama-server that loads the worker's own CPU kernels, built on first use.
 * A packaged one will not do: without the CPU's vector instructions it is several times slower.
 */
export function buildPeer(): string {
  const source = llamaCppSource();
  const build = join(source, "build");
  const binary = join(build, "bin", "llama-server");
  if (existsSync(binary)) return binary;

  console.error("Building llama-server, once. It needs cmake and a C++ compiler, and takes several minutes.");
  const cmake = (...args: string[]) => execFileSync("cmake", args, { stdio: ["ignore", process.stderr, "inherit"] });
  cmake("-S", source, "-B", build, ...CONFIGURATION);
  // The kernels go first, so that an interrupted build never leaves a binary without them.
  copyKernels(join(build, "bin"));
  cmake("--build", build, "--target", "llama-server", "--parallel", String(availableParallelism()));
  return binary;
}

function copyKernels(target: string): void {
  const platform = `linux-${process.arch}`;
  const kernels = join(PACKAGES, "@node-llama-cpp", platform, "bins", platform);
  mkdirSync(target, { recursive: true });
  for (const file of readdirSync(kernels).filter((name) => name.startsWith("libggml-cpu"))) {
    copyFileSync(join(kernels, file), join(target, file));
  }
}
