const EXAMPLE = "http://127.0.0.1:8012";

export const addressOf = (gateway: URL): string => gateway.href.replace(/\/$/, "");

/** Puts the gateway's address where the docs have their example. */
export const withAddress = (text: string, gateway: URL): string => text.split(EXAMPLE).join(addressOf(gateway));

/** The same for one field of a dialog, which may ask for a single part of the address. */
export function fieldWithAddress(value: string, gateway: URL): string {
  const example = new URL(EXAMPLE);
  const protocol = gateway.protocol.slice(0, -1);
  if (`${value}:` === example.protocol) return protocol;
  if (value === example.hostname) return gateway.hostname;
  if (value === example.port) return gateway.port || (protocol === "https" ? "443" : "80");
  return value.startsWith("/") ? gateway.pathname + value.slice(1) : withAddress(value, gateway);
}
