import { readGgufFileInfo } from "node-llama-cpp";
import type { Family } from "../../families/family.ts";
import { LAYOUTS, type Layout } from "../../queue/model-card.ts";
import { instructName } from "../../worker/model/chat.ts";
import { detectFamily } from "../../worker/model/detect-family.ts";
import { resolveModel } from "../../worker/model/download.ts";
import { startWorker, type Worker, type WorkerSettings } from "../../worker/worker.ts";
import { createLog } from "../process.ts";
import { recommend, summarise, tryLayouts } from "./compare-layouts.ts";
import { completeLine } from "./complete-line.ts";
import { type Cursor, choosePassages } from "./cursors.ts";
import { EASY_FILLS } from "./easy-fills.ts";
import { report } from "./report.ts";
import { SAMPLES } from "./samples.ts";
import { readSource } from "./sources.ts";

const RIVAL_OF: Record<Layout, Layout> = { "typed-last": "plain", plain: "typed-last" };
const PREFER_BASE = "Base models fill in better: use the base model of the same family.";

/** Loads a model as a worker would, and reports how well it fills in. */
export async function checkModel(settings: WorkerSettings & { logLevel: string }, files: string[]): Promise<void> {
  const passages = choosePassages(files.length > 0 ? await Promise.all(files.map(readSource)) : SAMPLES);
  if (passages.length === 0) throw new Error("These files have no line of code between 8 and 80 characters long.");
  if (settings.model) await inspect(await resolveModel(settings.model, settings.modelsDir), settings);

  const worker = await startWorker(settings, createLog(settings.logLevel === "info" ? "warn" : settings.logLevel));
  try {
    const { family } = worker.card;
    if (!family) throw new Error("This model cannot fill in code.");
    reportModel(worker, family);
    await reportFills(worker);
    if (readsSuffixFirst(family)) report("Layout", "Either --layout will do: this family reads the suffix first.");
    else await reportLayouts(worker, passages, files.length > 0 ? "your files" : "the built-in samples");
  } finally {
    await worker.close();
  }
}

/** A worker would take a model without markers for chat. Here that is a failure, with its remedies. */
async function inspect(path: string, settings: WorkerSettings): Promise<void> {
  const { metadata } = await readGgufFileInfo(path, { readTensorInfo: false, logWarnings: false });
  const name = instructName(metadata, path);
  if (name) report("Warning", `"${name}" is the name of an instruct model. ${PREFER_BASE}`);
  await detectFamily(metadata, settings);
}

function readsSuffixFirst(family: Family): boolean {
  return family.fill.indexOf("{suffix}") < family.fill.indexOf("{prefix}");
}

function reportModel(worker: Worker, family: Family): void {
  const { card, memory } = worker;
  const size = (bytes: number) => `${Math.round(bytes / 2 ** 20)} MB`;
  const order = readsSuffixFirst(family) ? "suffix, prefix, middle" : "prefix, suffix, middle";
  const slots = `${card.slots} slots of ${card.contextTokens} tokens`;
  report("Model", `${card.name} (${size(card.fileBytes)})`);
  report("Family", family.name);
  report("Order", `${order}: ${family.fill}`);
  report("Markers", family.markers.join(" "));
  report("Device", card.device);
  report("Memory", `${size(memory.ramBytes)} of RAM and ${size(memory.vramBytes)} on the GPU, with ${slots}`);
}

async function reportFills(worker: Worker): Promise<void> {
  let wrong = 0;
  for (const { above, line, below, answer } of EASY_FILLS) {
    const { text } = await completeLine(worker, worker.card.layout, above + line, below);
    const right = text.startsWith(answer);
    if (!right) wrong++;
    const verdict = right ? "right" : `wrong, expected "${answer}"`;
    report("Fill", `"${line.trimStart()}" + ${JSON.stringify(text)}: ${verdict}`);
  }
  if (wrong < EASY_FILLS.length / 2) return;
  const cause = "Either this is an instruct model, or --family is wrong.";
  report("Warning", `${wrong} of ${EASY_FILLS.length} easy fills are wrong. ${cause} ${PREFER_BASE}`);
}

async function reportLayouts(worker: Worker, passages: Cursor[][], origin: string): Promise<void> {
  const lines = passages.flat().length;
  report("Comparing", `both layouts on ${lines} lines of ${origin}`);
  const trials = await tryLayouts(worker, passages);
  for (const layout of LAYOUTS) {
    const { right, aloneRight, keystrokeMs, keystrokeTokens } = summarise(trials[layout], trials[RIVAL_OF[layout]]);
    const quality = `${right} of ${lines} right, ${aloneRight} of them only in this layout`;
    report(
      layout,
      `${quality}; a keystroke takes ${Math.round(keystrokeMs)} ms and ${keystrokeTokens.toFixed(1)} prompt tokens`,
    );
  }
  const { layout, reason } = recommend(trials);
  report("Layout", `Use --layout ${layout}: ${reason}.`);
}
