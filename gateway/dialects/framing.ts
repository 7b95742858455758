/** How a stream's messages go on the wire. */
export interface Framing {
  contentType: string;
  frame(message: unknown): string;
  /** Follows the last message of a stream that succeeded. */
  trailer: string;
}

export const SSE: Framing = {
  contentType: "text/event-stream",
  // twinny splits the stream at every "data:", also inside a string.
  frame: (message) => `data: ${JSON.stringify(message).replaceAll("data:", "data\\u003a")}\n\n`,
  trailer: "",
};

export const SSE_WITH_DONE: Framing = { ...SSE, trailer: "data: [DONE]\n\n" };

export const JSON_LINES: Framing = {
  contentType: "application/x-ndjson",
  frame: (message) => `${JSON.stringify(message)}\n`,
  trailer: "",
};
