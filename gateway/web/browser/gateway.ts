/** The page's own folder, so a proxy may put the gateway under any path. */
export const GATEWAY_URL = new URL(".", location.origin + location.pathname);

export class GatewayError extends Error {
  /** 0 if the gateway did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Rejects with a `GatewayError`. With a `body`, it is a POST. */
export async function call<Reply>(path: string, key: string, signal?: AbortSignal, body?: object): Promise<Reply> {
  const response = await fetch(new URL(path, GATEWAY_URL), {
    headers: { "Content-Type": "application/json", ...(key && { Authorization: `Bearer ${key}` }) },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
    signal,
  }).catch(() => {
    throw new GatewayError(0, "The gateway does not answer");
  });
  // A proxy's errors are not JSON.
  const reply = await response.json().catch(() => undefined);
  if (response.ok && reply) return reply;
  throw new GatewayError(
    response.status,
    reply?.error?.message ?? `The gateway's reply (${response.status}) is unreadable`,
  );
}
