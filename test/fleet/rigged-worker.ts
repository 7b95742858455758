// `midfill worker`, with slow steps, and with faults that a request sets off by its first stop string.
import { writeSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { JobRunner } from "../../worker/job-runner.ts";
import { HUNG_STEP_MS } from "../../worker/loop/watchdog.ts";
import { Slot } from "../../worker/slots/slot.ts";

const STEP_MS = 5;
let step: () => Promise<unknown> = () => sleep(STEP_MS);

const FAULTS: Record<string, () => void> = {
  kill: () => process.kill(process.pid, "SIGKILL"),
  freeze: () => process.kill(process.pid, "SIGSTOP"),
  fail: () => (step = () => Promise.reject(new Error("the device is lost"))),
  hang() {
    step = () => new Promise(() => {});
    const original = setTimeout;
    const hurried = (run: () => void, ms: number) => original(run, ms === HUNG_STEP_MS ? 200 : ms);
    Object.assign(globalThis, { setTimeout: hurried });
  },
};

const evaluate = Reflect.get(Slot.prototype, "evaluate");
Slot.prototype.evaluate = async function (...input) {
  await step();
  return evaluate.apply(this, input);
};

const run = Reflect.get(JobRunner.prototype, "run");
JobRunner.prototype.run = function (job, emit, signal) {
  const [tag = ""] = job.task.kind === "complete" ? job.task.limits.stop : [];
  const [fault = "", victim] = tag.split("@");
  writeSync(1, `started ${tag}\n`);
  if (victim === "any" || victim === String(process.pid)) FAULTS[fault]?.();
  return run
    .call(this, job, emit, signal)
    .finally(() => writeSync(1, `${signal.aborted ? "stopped" : "ended"} ${tag}\n`));
};

await import("../../cli/main.ts");
