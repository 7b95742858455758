import { onTestFinished, vi } from "vitest";

/** What the check has printed so far in this test. */
export function capturePrinted(): () => string {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return () => log.mock.calls.join("\n");
}
