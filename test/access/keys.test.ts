import { chmodSync, chownSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { editKeys, hashOf, readKeys } from "../../gateway/access/keys-file.ts";
import { Midfill } from "../support/midfill.ts";
import { scratchFile, scratchFolder } from "../support/scratch.ts";
import { keysFileOf, openGateway, statusOf } from "./gateway.ts";

test("`midfill keys` adds a key that works, keeps only its hash, lists it and revokes it", async () => {
  const keysFile = join(scratchFolder(), "keys.json");
  const keys = async (...args: string[]) => {
    const command = new Midfill(["keys", ...args, "--keys-file", keysFile]);
    return { code: await command.exited, stdout: command.stdout, stderr: command.stderr };
  };
  const secret = (await keys("add", "ada", "--rate-limit", "600")).stdout.trim();
  expect(await statusOf(await openGateway({ keysFile }), { "x-api-key": secret })).toBe(200);
  expect(readFileSync(keysFile, "utf8")).not.toContain(secret);
  expect(statSync(keysFile).mode & 0o777).toBe(0o600);

  expect(await keys("add", "ada")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("Revoke it first"),
  });
  expect((await keys("list")).stdout).toMatch(/^ada +600 +no /m);
  expect((await keys("revoke", "ada")).code).toBe(0);
  expect(await readKeys(keysFile)).toEqual([]);
  expect(readdirSync(dirname(keysFile))).toEqual(["keys.json"]);
});

test.for<[string[], string]>([
  [[], "Say where the keys are"],
  [["--secret", "keys"], "It must be NAMESPACE/NAME"],
])("`midfill keys list` with %j says what it needs", async ([args, message]) => {
  const command = new Midfill(["keys", "list", ...args]);
  expect([await command.exited, command.stderr]).toEqual([1, expect.stringContaining(message)]);
});

describe("the keys file", () => {
  const ada = { name: "ada", sha256: hashOf("a") };
  const fileOf = (content: object) => scratchFile("keys.json", JSON.stringify(content));

  test("is read as Windows saves it", async () => {
    const text = JSON.stringify({ version: 1, keys: [{ ...ada, sha256: ada.sha256.toUpperCase() }] }, null, 2);
    expect(await readKeys(scratchFile("keys.json", `\ufeff${text.replaceAll("\n", "\r\n")}`))).toEqual([ada]);
  });

  test.for<[object, string]>([
    [{ version: 2, keys: [], groups: [] }, "version: this Midfill reads version 1 only"],
    [{ version: 1, keys: [{ ...ada, requestPerMinute: 5 }] }, 'keys[0]: Unrecognized key: "requestPerMinute"'],
    [{ version: 1, keys: [{ ...ada, sha256: "mf_plain" }] }, "keys[0].sha256: expected the key's SHA-256"],
    [{ version: 1, keys: [ada, { ...ada, name: "bob" }] }, "two keys have the same hash"],
  ])("is refused, and left as it is, when it holds %j", async ([content, message]) => {
    const path = fileOf(content);
    await expect(editKeys(path, () => [])).rejects.toThrow(message);
    expect(JSON.parse(readFileSync(path, "utf8"))).toEqual(content);
  });

  test("keeps its mode, owner and group when it is changed", async () => {
    const path = await keysFileOf({ name: "ada" });
    chmodSync(path, 0o640);
    if (process.getuid?.() === 0) chownSync(path, 1234, 5678);
    const { mode, uid, gid } = statSync(path);
    await editKeys(path, () => []);
    expect(statSync(path)).toMatchObject({ mode, uid, gid });
  });

  test("is changed by one command at a time", async () => {
    const path = await keysFileOf({ name: "ada" });
    writeFileSync(`${path}.lock`, "");
    await expect(editKeys(path, () => [])).rejects.toThrow("another command is changing it");
    expect(await readKeys(path)).toHaveLength(1);
  });
});
