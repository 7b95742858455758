import { execFile } from "node:child_process";
import { join } from "node:path";
import { promisify } from "node:util";
import { parseAllDocuments } from "yaml";
import { REPOSITORY } from "../../support/cache.ts";
import { findProgram } from "../../support/program.ts";

export const CHART = join(REPOSITORY, "helm/midfill");
export const helmProgram = await findProgram("helm", "kubernetes-helm");
export const example = (name: string) => ["--values", join(CHART, `examples/${name}.yaml`)];

/** Its standard output. A failure rejects with what it printed. */
export async function run(program: string, args: string[], kubeconfig: string, input = ""): Promise<string> {
  const env = { ...process.env, KUBECONFIG: kubeconfig };
  const running = promisify(execFile)(program, args, { env, maxBuffer: 2 ** 26 });
  running.child.stdin?.on("error", () => {}).end(input);
  return (await running).stdout;
}

/** The arguments that name the release `midfill` and its chart, with values from standard input. */
export const RELEASE = ["midfill", CHART, "--set", "image.registry=registry.example", "--values", "-"];

/** What Argo CD would get: the chart's objects, made without a cluster. */
export async function render(values: object = {}, ...flags: string[]) {
  const args = ["template", ...RELEASE, "--namespace", "team", ...flags];
  const text = await run(helmProgram.path(), args, "/dev/null", JSON.stringify(values));
  const objects = parseAllDocuments(text).map((document) => document.toJS());
  const find = (kind: string, name: string) =>
    objects.find((object) => object?.kind === kind && object.metadata.name === `midfill-${name}`);
  return { text, objects: objects.filter(Boolean), find };
}
