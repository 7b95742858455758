import { createRequire } from "node:module";
import { program } from "commander";
import type { NewKeySettings } from "./keys.ts";
import { commandWithSettings, type SettingsOf, wholeNumber, withRedisPassword } from "./settings.ts";

const { version } = createRequire(import.meta.url)("#package") as { version: string };

const NEXT_STEPS = `
Start with \`midfill serve\`, and open the address that it prints.
\`midfill COMMAND --help\` lists a command's flags. Each is also a variable: --redis-url is MIDFILL_REDIS_URL.`;

const keys = commandWithSettings("keys")
  .description("add, list and revoke the keys that gateways accept")
  .configureHelp({ showGlobalOptions: true });
const keysSettings = () => keys.opts<SettingsOf["keys"]>();
keys
  .command("add <name>")
  .description("make a key, and show it once")
  .option("--rate-limit <n>", "the most requests a minute, over all gateways", wholeNumber(1, 1e9))
  .option("--shared", "several people use it, so a split tells them apart by address")
  .action(async (name: string, own: NewKeySettings) =>
    (await import("./keys.ts")).add(name, { ...keysSettings(), ...own }),
  );
keys
  .command("list")
  .description("show each key's name and limit")
  .action(async () => (await import("./keys.ts")).list(keysSettings()));
keys
  .command("revoke <name>")
  .description("remove a key")
  .action(async (name: string) => (await import("./keys.ts")).revoke(name, keysSettings()));

// Each command is loaded when it runs, so that a gateway never loads the engine.
program
  .name("midfill")
  .description("A code-completion gateway for whole teams")
  .version(version)
  .addHelpText("after", NEXT_STEPS)
  .showHelpAfterError("See `midfill --help`.")
  .addCommand(
    commandWithSettings("serve")
      .description("run a gateway and a worker in one process, with no Redis")
      .action(async (settings: SettingsOf["serve"]) => (await import("./serve.ts")).serve(settings)),
  )
  .addCommand(
    commandWithSettings("gateway")
      .description("answer editors, and queue their requests in Redis")
      .action(async (settings: SettingsOf["gateway"]) =>
        (await import("./gateway.ts")).gateway(withRedisPassword(settings)),
      ),
  )
  .addCommand(
    commandWithSettings("worker")
      .description("load a model, and serve its queue in Redis")
      .action(async (settings: SettingsOf["worker"]) =>
        (await import("./worker.ts")).worker(withRedisPassword(settings)),
      ),
  )
  .addCommand(
    commandWithSettings("scaler")
      .description("size each pool's Kubernetes Deployment to its demand")
      .action(async (settings: SettingsOf["scaler"]) => (await import("./scaler.ts")).scaler(settings)),
  )
  .addCommand(keys)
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
