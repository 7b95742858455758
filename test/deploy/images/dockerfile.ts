import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { REPOSITORY } from "../../support/cache.ts";

const run = promisify(execFile);
const read = (path: string) => readFileSync(join(REPOSITORY, path), "utf8");

export interface Image {
  /** Stands for `/`. */
  root: string;
  workdir?: string;
  env: Record<string, string>;
  entrypoint: string[];
  command: string[];
  user?: string;
}

function readStages() {
  const lines = read("deploy/Dockerfile")
    .replace(/^#.*\n/gm, "")
    .replaceAll("\\\n", "");
  const stages = lines.split(/^FROM /m).slice(1);
  return new Map(
    stages.map((stage) => {
      const [head = "", ...steps] = stage.split("\n").filter(Boolean);
      const [parent = "", name = ""] = head.split(" AS ");
      return [name, { parent, steps }];
    }),
  );
}

/** What `.dockerignore` lets through. It leaves out everything, and then names what is wanted. */
function readContext(): string[] {
  const [first, ...exceptions] = read(".dockerignore").match(/^[^#\n].*/gm) ?? [];
  if (first !== "*" || !exceptions.every((line) => /^![\w.-]+$/.test(line)))
    throw new Error("Cannot read .dockerignore");
  return readdirSync(REPOSITORY).filter((name) => exceptions.includes(`!${name}`));
}

/**
 * Carries out the Dockerfile without an engine, each stage in a folder of its own. This machine stands in for the base
 * images, so the steps ahead of a `WORKDIR`, which prepare the system, are not run.
 */
export class Builder {
  readonly #folder: string;
  readonly #stages = readStages();
  readonly #images = new Map<string, Image>();

  constructor(folder: string) {
    this.#folder = folder;
  }

  async build(target: string): Promise<Image> {
    const built = this.#images.get(target);
    if (built) return built;
    const stage = this.#stages.get(target);
    if (!stage) throw new Error(`The Dockerfile has no stage ${target}`);
    const parent = this.#stages.has(stage.parent) ? await this.build(stage.parent) : undefined;
    const image = { env: {}, entrypoint: [], command: [], ...parent, root: join(this.#folder, target) };
    await copy(parent ? [`${parent.root}/.`] : [], image.root);
    for (const step of stage.steps) await this.#apply(step, image);
    this.#images.set(target, image);
    return image;
  }

  async #apply(step: string, image: Image): Promise<unknown> {
    const [instruction, ...words] = step.split(/ +/);
    const rest = words.join(" ");
    if (instruction === "WORKDIR") return copy([], join(image.root, (image.workdir = rest)));
    if (image.workdir === undefined) return;
    const cwd = join(image.root, image.workdir);
    switch (instruction) {
      case "RUN":
        // Only standard error is quoted when a step fails.
        return run("sh", ["-c", `exec >&2; ${rest}`], { cwd, env: { ...outsideNpm(), ...image.env } });
      case "COPY":
        return copy(await this.#sources(words.slice(0, -1)), join(cwd, words.at(-1) ?? ""));
      case "ENV":
        return (image.env = { ...image.env, ...Object.fromEntries(words.map((word) => word.split("="))) });
      case "ENTRYPOINT":
        return (image.entrypoint = JSON.parse(rest));
      case "CMD":
        return (image.command = JSON.parse(rest));
      case "USER":
        return (image.user = rest);
      case "EXPOSE":
        return;
      default:
        throw new Error(`Cannot carry out: ${step}`);
    }
  }

  async #sources([first = "", ...others]: string[]): Promise<string[]> {
    if (first.startsWith("--from=")) {
      const { root } = await this.build(first.slice("--from=".length));
      return others.map((folder) => `${join(root, folder)}/.`);
    }
    const context = readContext();
    const names = first === "." ? context : [first, ...others];
    const ignored = names.find((name) => !context.includes(name));
    if (ignored) throw new Error(`.dockerignore leaves out ${ignored}`);
    return names.map((name) => join(REPOSITORY, name));
  }
}

async function copy(sources: string[], folder: string): Promise<void> {
  mkdirSync(folder, { recursive: true });
  if (sources.length > 0) await run("cp", ["-a", ...sources, folder]);
}

/** `npm run` and the test runner point these at the repository, whose packages a clean folder must not find. */
export function outsideNpm(): NodeJS.ProcessEnv {
  const kept = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_(ENV|PATH)$|MIDFILL_)/.test(name));
  const folders = process.env.PATH?.split(":").filter((folder) => !folder.includes("node_modules"));
  return { ...Object.fromEntries(kept), PATH: folders?.join(":") };
}
