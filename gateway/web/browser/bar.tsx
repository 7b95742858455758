import type { VNode } from "preact";
import { percent } from "./format.ts";

/** Always beside its figure in words, so it is hidden from screen readers. */
export function Bar({ part, whole }: { part: number; whole: number }): VNode {
  return (
    <span class="bar" aria-hidden="true">
      <span style={{ width: percent(whole > 0 ? part / whole : 0) }} />
    </span>
  );
}
