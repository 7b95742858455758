import type { RedisOptions } from "ioredis";

const FORMS =
  "redis[s]://[[USER]:PASSWORD@]HOST[:PORT][/DB] or " +
  "redis[s]+sentinel://[[USER]:PASSWORD@]HOST[:PORT][,HOST[:PORT]...]/MASTER[/DB][?sentinelPassword=PASSWORD]";
// `URL` takes no list of hosts.
const SHAPE = /^redis(?<tls>s)?(?<sentinel>\+sentinel)?:\/\/(?<login>.*@)?(?<hosts>[^/?]+)(?<rest>.*)$/;

export interface RedisAddress {
  /** For messages. It holds no password. */
  label: string;
  options: RedisOptions;
}

export function parseRedisUrl(url: string): RedisAddress {
  try {
    return parse(url.trim());
  } catch {
    // The parser's own error quotes the password.
    throw new Error(`--redis-url must be ${FORMS}, with the password percent-encoded.`);
  }
}

function parse(url: string): RedisAddress {
  const { tls, sentinel, login = "", hosts = "", rest } = SHAPE.exec(url)?.groups ?? {};
  const servers = hosts.split(",").map((host) => {
    const { hostname, port } = new URL(`redis://${host}`);
    return { host: hostname.replace(/^\[|\]$/g, ""), port: Number(port || (sentinel ? 26_379 : 6379)) };
  });
  const { username, password, pathname, searchParams } = new URL(`redis://${login}host${rest}`);
  const path = pathname.split("/").filter(Boolean);
  const master = sentinel && path.shift();
  const db = Number(path.join("/"));
  if (!hosts || !Number.isInteger(db) || (sentinel ? !master : servers.length > 1)) throw new SyntaxError();

  const secure = tls ? {} : undefined;
  const place: RedisOptions = sentinel
    ? {
        sentinels: servers,
        name: master,
        sentinelPassword: searchParams.get("sentinelPassword") ?? undefined,
        sentinelTLS: secure,
        enableTLSForSentinelMode: true,
        failoverDetector: true,
      }
    : { ...servers[0] };
  const credentials = { username: decodeURIComponent(username), password: decodeURIComponent(password) };
  return { label: hosts, options: { ...place, ...credentials, db, tls: secure } };
}
