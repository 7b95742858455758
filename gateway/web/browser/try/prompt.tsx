import type { VNode } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import type { Suggestion } from "./infill.ts";

/** A marker that the user's own text spells is left plain: that one is text to the model, and looks the same here. */
export function Prompt({ suggestion, markers }: { suggestion?: Suggestion; markers: string[] }): VNode {
  const { prompt = "", source = "" } = suggestion ?? {};
  const marked = markers.map((marker) => marker.replace(/^▁/, "")).filter((marker) => !source.includes(marker));
  const pieces = marked.reduce(
    (pieces, marker) =>
      pieces.flatMap((piece) =>
        piece
          .split(marker)
          .flatMap((text) => [marker, text])
          .slice(1),
      ),
    [prompt],
  );
  // The model goes on from the end.
  const text = useRef<HTMLPreElement>(null);
  useLayoutEffect(() => text.current?.scrollTo(0, text.current.scrollHeight), [prompt]);
  return (
    <section class="card prompt">
      <header>
        <h2 id="prompt">The prompt, as the model saw it</h2>
      </header>
      <pre ref={text} tabIndex={0} role="group" aria-labelledby="prompt">
        {pieces.map((piece) => (marked.includes(piece) ? <mark>{piece}</mark> : piece))}
      </pre>
    </section>
  );
}
