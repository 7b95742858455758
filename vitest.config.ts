import { defineConfig } from "vitest/config";

// The engine's threads spin while they wait for each other, so together the tests must not use more than the cores.
export default defineConfig({
  test: {
    globalSetup: "test/web/bundle-page.ts",
    projects: [
      {
        test: {
          name: "unit",
          include: ["test/**/*.test.ts"],
          exclude: ["test/model/**", "test/deploy/**"],
          env: { MIDFILL_THREADS: "1" },
          maxWorkers: 2,
          testTimeout: 60_000,
          hookTimeout: 120_000,
          expect: { poll: { timeout: 20_000 } },
        },
      },
      {
        test: {
          // Runs on MIDFILL_MODEL, else on the default model, which the first hook may have to download.
          name: "model",
          include: ["test/model/**/*.test.ts"],
          maxWorkers: 1,
          sequence: { groupOrder: 1 },
          testTimeout: 600_000,
          hookTimeout: 1_800_000,
        },
      },
      {
        test: {
          // The chart, the images and the package, against a real control plane and a real Prometheus.
          name: "deploy",
          include: ["test/deploy/**/*.test.ts"],
          env: { MIDFILL_THREADS: "1" },
          maxWorkers: 2,
          sequence: { groupOrder: 2 },
          testTimeout: 600_000,
          hookTimeout: 900_000,
          expect: { poll: { timeout: 60_000 } },
        },
      },
    ],
  },
});
