import { execFile } from "node:child_process";
import { existsSync } from "node:fs";
import { cp, mkdir, mkdtemp, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { REPOSITORY } from "../../support/cache.ts";
import { Child } from "../../support/child.ts";
import { scratchFolder } from "../../support/scratch.ts";
import { tinyModel } from "../../support/tiny-model.ts";

const NPM_INSTALL = ["install", "--prefer-offline", "--no-audit", "--no-fund"];
const COMMITTER = ["-c", "user.name=test", "-c", "user.email=test@localhost", "-c", "commit.gpgSign=false"];

/** A user's shell: without the checkout's programs, which `npm run` puts on PATH. */
const env = {
  ...process.env,
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
};
const run = async (cwd: string, program: string, ...args: string[]) =>
  (await promisify(execFile)(program, args, { cwd, env })).stdout;

/** A repository of the working tree as it is now, with nothing built. */
let source: string;
beforeAll(async () => {
  source = await mkdtemp(join(tmpdir(), "midfill-source-"));
  const listed = await run(REPOSITORY, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard");
  const files = listed.split("\0").filter((file) => file !== "" && existsSync(join(REPOSITORY, file)));
  await Promise.all(files.map((file) => cp(join(REPOSITORY, file), join(source, file))));
  await run(source, "git", "init");
  await run(source, "git", "add", ".");
  await run(source, "git", ...COMMITTER, "commit", "--message", "All");
  return () => rm(source, { recursive: true });
});

/** Under a dot, as with nvm and npx, and with a space. */
async function newFolder(): Promise<string> {
  const folder = join(scratchFolder(), ".my tools");
  await mkdir(folder);
  return folder;
}

async function serveFrom(command: string, cwd: string) {
  const midfill = new Child(command, ["serve", "--port", "0", "--model", await tinyModel()], { cwd, env });
  onTestFinished(async () => {
    await midfill.stop();
  });
  const [, url] = await midfill.waitFor(/Midfill is ready at (http:\S+)\s/);
  const body = JSON.stringify({ input_prefix: "def mean(values):\n    return ", input_suffix: "\n", n_predict: 8 });
  const get = (path: string) => fetch(`${url}/${path}`, { headers: { accept: "text/html" } });
  const page = await (await get("")).text();
  const files = [...page.matchAll(/(?:href|src)="(.*?)"/g)].map(([, path = ""]) => path).concat("page/notices.txt");
  return {
    completion: await (await fetch(`${url}/infill`, { method: "POST", body })).json(),
    page,
    statuses: await Promise.all(files.map(async (path) => (await get(path)).status)),
  };
}

const SERVED = {
  completion: { content: expect.stringMatching(/\S/) },
  page: expect.stringContaining("<title>Midfill</title>"),
  statuses: [200, 200, 200, 200],
};

test("installed globally from `npm pack`, it serves a completion and the page", async () => {
  const prefix = await newFolder();
  await symlink(join(REPOSITORY, "node_modules"), join(source, "node_modules"));
  const packed = await run(source, "npm", "pack", "--pack-destination", prefix);
  await run(prefix, "npm", ...NPM_INSTALL, "--global", "--prefix", prefix, `./${packed.trim().split("\n").at(-1)}`);
  expect(await serveFrom(join(prefix, "bin/midfill"), prefix)).toMatchObject(SERVED);
});

test("installed from a git URL, it builds itself and serves a completion and the page", async () => {
  const project = await newFolder();
  await run(project, "npm", ...NPM_INSTALL, "--prefix", project, `git+${pathToFileURL(source).href}`);
  expect(await serveFrom(join(project, "node_modules/.bin/midfill"), project)).toMatchObject(SERVED);
});
