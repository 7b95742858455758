#!/usr/bin/env node
import { program } from "commander";
import { commandWithSettings, type SettingsOf } from "./settings.ts";

// Each command is loaded when it runs, so that a gateway never loads the engine.
program
  .name("midfill")
  .description("A code-completion gateway for whole teams")
  .addCommand(
    commandWithSettings("serve")
      .description("run a gateway and a worker in one process, with no Redis")
      .action(async (settings: SettingsOf["serve"]) => (await import("./serve.ts")).serve(settings)),
  )
  .addCommand(
    commandWithSettings("gateway")
      .description("answer editors, and queue their requests in Redis")
      .action(async (settings: SettingsOf["gateway"]) => (await import("./gateway.ts")).gateway(settings)),
  )
  .addCommand(
    commandWithSettings("worker")
      .description("load a model, and serve its queue in Redis")
      .action(async (settings: SettingsOf["worker"]) => (await import("./worker.ts")).worker(settings)),
  )
  .addCommand(
    commandWithSettings("check")
      .description("try a model, or a running gateway, on your own code")
      .argument("[files...]", "source files to complete in")
      .action(async (files: string[], settings: SettingsOf["check"]) =>
        (await import("./check/check.ts")).check(settings, files),
      ),
  );

await program.parseAsync().catch((error: Error) => {
  console.error(`midfill: ${error.message}`);
  process.exit(1);
});
