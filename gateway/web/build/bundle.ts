import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { build } from "esbuild";
import { PAGE_FOLDER } from "../page.ts";
import { noticesOf } from "./notices.ts";
import { readPlugins } from "./read-plugins.ts";

const REPOSITORY = join(import.meta.dirname, "../../..");

export async function bundlePage(): Promise<void> {
  const plugins = readPlugins(await readFile(join(REPOSITORY, "docs/editors.md"), "utf8"));
  const { metafile } = await build({
    absWorkingDir: REPOSITORY,
    entryPoints: ["index.html", "icon.svg", "main.tsx", "main.css"].map((name) => `gateway/web/browser/${name}`),
    outdir: PAGE_FOLDER,
    loader: { ".html": "copy", ".svg": "copy" },
    define: { PLUGINS: JSON.stringify(plugins) },
    banner: { js: "/*! The licences of the libraries in this file are in notices.txt, beside it. */" },
    bundle: true,
    minify: true,
    format: "esm",
    target: ["chrome123", "firefox120", "safari17.5"],
    metafile: true,
  });
  await writeFile(join(PAGE_FOLDER, "notices.txt"), await noticesOf(REPOSITORY, Object.keys(metafile.inputs)));
}
