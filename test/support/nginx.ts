import { dirname } from "node:path";
import { onTestFinished } from "vitest";
import { Child } from "./child.ts";
import { freePort } from "./free-port.ts";
import { findProgram } from "./program.ts";
import { scratchFile } from "./scratch.ts";

const program = await findProgram("nginx");
export const nginxMissing = program.missing;

/**
 * An nginx in front of `upstream` until the test ends. It speaks HTTP/1.0 to it, the default of all but the newest
 * releases, and the setting under which it holds a stream back.
 */
export async function startNginx(upstream: string): Promise<string> {
  const address = `127.0.0.1:${await freePort()}`;
  const folders = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((name) => `${name}_temp_path ${name};`);
  // `user` counts only when root starts it, and its default names a group that Debian lacks.
  const config = scratchFile(
    "nginx.conf",
    `user root; daemon off; master_process off; pid nginx.pid; error_log stderr notice; events {}
    http { access_log off; proxy_http_version 1.0; ${folders.join(" ")}
    server { listen ${address}; location / { proxy_pass ${upstream}; } } }`,
  );
  const nginx = new Child(program.path(), ["-e", "stderr", "-p", dirname(config), "-c", config]);
  onTestFinished(async () => {
    await nginx.stop();
  });
  // It logs its version once it listens.
  await nginx.waitFor(/nginx\/\d/);
  return `http://${address}`;
}
