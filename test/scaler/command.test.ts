import { expect, test, vi } from "vitest";
import { withRedisPassword } from "../../cli/settings.ts";
import { parseRedisUrl } from "../../queue/redis/address.ts";
import { loadKubeConfig } from "../../scaler/kubernetes.ts";
import { Midfill } from "../support/midfill.ts";
import { scratchFile } from "../support/scratch.ts";

const pools = (pool: object) => ["--pools", JSON.stringify({ default: { deployment: "workers", max: 2, ...pool } })];

// None names a source of metrics, so none can get as far as a cluster.
test.for<[string, string[]]>([
  ["Say where the metrics are", pools({})],
  ["a minimum is above max", pools({ min: 3 })],
  ['Unrecognized key: "minimum"', pools({ minimum: 0 })],
  ["Say when that holds with --working-hours", pools({ workingHoursMin: 2 })],
])("`midfill scaler` refuses to start: %s", async ([message, args]) => {
  const scaler = new Midfill(["scaler", ...args]);
  expect([await scaler.exited, scaler.stderr]).toEqual([1, expect.stringContaining(message)]);
});

test("a kubeconfig with no current context gets a plain error", () => {
  vi.stubEnv("KUBECONFIG", scratchFile("config", "apiVersion: v1\nkind: Config\n"));
  expect(loadKubeConfig).toThrow("No Kubernetes cluster is chosen");
});

test.for([
  ["redis://cache:6380/2", ""],
  ["rediss://ada@cache", "ada"],
  ["redis+sentinel://ada:old@one,two/main", "ada"],
])("a password from a Secret reaches Redis as it is, with %s", ([redisUrl, username]) => {
  const password = "a/b+c@d:e%$&= ";
  const { options } = parseRedisUrl(withRedisPassword({ redisUrl, redisPassword: password }).redisUrl);
  expect(options).toEqual({ ...parseRedisUrl(redisUrl).options, username, password });
});
