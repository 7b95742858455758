import { execFile } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { REPOSITORY } from "../../support/cache.ts";
import { Child } from "../../support/child.ts";
import { freePort } from "../../support/free-port.ts";
import { findProgram } from "../../support/program.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { type Builder, type Image, outsideNpm } from "./dockerfile.ts";

const [compose, redis] = await Promise.all([findProgram("docker-compose"), findProgram("redis-server")]);
export const composeMissing = compose.missing || redis.missing;

export interface Service {
  image?: string;
  build?: { target: string };
  entrypoint?: string[] | null;
  command?: string[] | null;
  environment?: Record<string, string>;
  healthcheck?: { test: string[] };
  ports?: { host_ip?: string; target: number }[];
  volumes?: { type: string; source: string; target: string }[];
}

/** What `docker compose config` makes of a fresh copy of the files, with this `.env`. */
export async function render(dotEnv: string, ...flags: string[]): Promise<Record<string, Service>> {
  const cwd = scratchFolder();
  for (const path of ["docker-compose.yml", "deploy", "helm"]) {
    cpSync(join(REPOSITORY, path), join(cwd, path), { recursive: true });
  }
  writeFileSync(join(cwd, ".env"), dotEnv);
  const args = [...flags, "config", "--format", "json"];
  const { stdout } = await promisify(execFile)(compose.path(), args, { cwd, env: { PATH: process.env.PATH } });
  return JSON.parse(stdout).services;
}

/** The ports that each service listens on. On one machine they get free ones in their place. */
const PORTS = { gateway: [8012, 9464], worker: [9464], redis: [6379], prometheus: [9090] };

/** Runs rendered services as local processes. Only their addresses and paths are changed. */
export class LocalProject {
  readonly #services: Record<string, Service>;
  readonly #builder: Builder;
  readonly #folder = scratchFolder();
  readonly #ports = new Map<string, number>();
  readonly #children: Child[] = [];

  constructor(services: Record<string, Service>, builder: Builder) {
    this.#services = services;
    this.#builder = builder;
  }

  /** For `SERVICE:PORT`. */
  address(name: string): string {
    return `127.0.0.1:${this.#ports.get(name)}`;
  }

  /** As `docker compose run NAME ...command`. */
  async run(name: string, command?: string[]): Promise<Child> {
    const service = this.#service(name);
    const image = await this.#imageOf(service);
    // Of the published images, only Prometheus's has an entry point that matters.
    const entrypoint = service.entrypoint ?? image?.entrypoint ?? (name === "prometheus" ? [name] : []);
    return this.#exec(name, [...entrypoint, ...(command ?? service.command ?? image?.command ?? [])]);
  }

  async isHealthy(name: string): Promise<boolean> {
    const [form, ...words] = this.#service(name).healthcheck?.test ?? [];
    if (form !== "CMD") throw new Error(`${name} has no health check in the form CMD`);
    return (await (await this.#exec(name, words)).exited) === 0;
  }

  async stop(): Promise<void> {
    for (const child of this.#children.reverse()) await child.stop();
  }

  async #exec(name: string, words: string[]): Promise<Child> {
    const service = this.#service(name);
    const image = await this.#imageOf(service);
    const localise = await this.#localiser(name, image);
    const variables = Object.entries({ ...image?.env, ...service.environment });
    const env = { ...outsideNpm(), ...Object.fromEntries(variables.map(([key, value]) => [key, localise(value)])) };
    const [program = "", ...args] = words.map(localise);
    const located = program.startsWith("redis-") ? redis.path().replace(/redis-server$/, program) : program;
    const loopbackOnly = program === "redis-server" ? ["--bind", "127.0.0.1"] : [];
    const child = new Child(located, [...args, ...loopbackOnly], { cwd: this.#folder, env });
    this.#children.push(child);
    return child;
  }

  async #localiser(name: string, image: Image | undefined): Promise<(text: string) => string> {
    for (const address of Object.entries(PORTS).flatMap(([host, ports]) => ports.map((port) => `${host}:${port}`))) {
      if (!this.#ports.has(address)) this.#ports.set(address, await freePort());
    }
    const mounts = new Map(image ? [["/app", join(image.root, "app")]] : []);
    const mounted = (path: string) => {
      const [target = "", local = ""] = [...mounts].find(([target]) => `${path}/`.startsWith(`${target}/`)) ?? [];
      return local + path.slice(target.length);
    };
    const localise = (text: string) =>
      text
        .replaceAll("0.0.0.0", "127.0.0.1")
        .replace(/(?<=^|127\.0\.0\.1:)\d{4}\b/g, (port) => `${this.#ports.get(`${name}:${port}`) ?? port}`)
        .replace(/\b[a-z]+:\d{4}\b/g, (address) => this.address(address))
        .replace(/(?<=^|[=[])\/[\w./-]+/g, mounted);

    const volumes = this.#service(name).volumes ?? [];
    for (const { type, source, target } of volumes) {
      mounts.set(target, type === "bind" ? source : join(this.#folder, source));
      if (type === "volume") mkdirSync(mounted(target), { recursive: true });
    }
    // A configuration file names addresses and paths too. It is the copy that `render` made.
    for (const { source } of volumes.filter(({ source }) => source.endsWith(".yml"))) {
      writeFileSync(source, localise(readFileSync(source, "utf8")));
    }
    return localise;
  }

  #service(name: string): Service {
    const service = this.#services[name];
    if (!service) throw new Error(`There is no service ${name}`);
    return service;
  }

  async #imageOf({ build }: Service): Promise<Image | undefined> {
    return build && this.#builder.build(build.target);
  }
}
