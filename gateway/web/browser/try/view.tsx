import type { VNode } from "preact";
import { useEffect, useLayoutEffect, useRef, useState } from "preact/hooks";
import type { PoolReport } from "../../fleet-report.ts";
import { createEditor, type Editor } from "./editor.ts";
import { infill, reportAccepted, type Suggestion } from "./infill.ts";
import { Prompt } from "./prompt.tsx";
import { SAMPLES } from "./samples.ts";
import type { Source } from "./suggester.ts";
import { Suggestions } from "./suggestions.tsx";

const LISTED = 5;

/** Hidden and never removed, so what the user wrote outlasts a look at another view. */
export function TryView({
  shown,
  gatewayKey,
  pools,
}: {
  shown: boolean;
  gatewayKey: string;
  pools: PoolReport[];
}): VNode {
  const { source, suggestions, problem } = useSuggestions(gatewayKey);
  const [sample, setSample] = useState(SAMPLES[0]);
  const [picked, setPicked] = useState<Suggestion>();
  const host = useRef<HTMLDivElement>(null);
  const editor = useRef<Editor>(null);
  useLayoutEffect(() => setPicked(undefined), [suggestions]);
  useEffect(() => {
    if (!shown || !host.current) return;
    editor.current ??= createEditor(host.current, source);
    editor.current.open(sample);
  }, [shown, sample, source]);

  const chosen = picked ?? suggestions[0];
  const markers = pools.find(({ model }) => model?.name === chosen?.model)?.model?.markers ?? [];
  const keepFocus = (event: Event) => event.preventDefault();
  return (
    <div hidden={!shown}>
      <div class="lede">
        <h1>Try it</h1>
        <p>Type, or paste your own code. Every keystroke goes to this gateway, as it would from your editor.</p>
      </div>
      <div class="try">
        <section class="card editor" aria-label="Editor">
          <header>
            {SAMPLES.map((one) => (
              <button key={one} type="button" aria-pressed={one === sample} onClick={() => setSample(one)}>
                {one.name}
              </button>
            ))}
            <span class="model">{chosen?.model}</span>
          </header>
          <div class="code" ref={host} />
          <p class="notice" role="alert">
            {problem && `${problem}. The next keystroke asks again.`}
          </p>
          {/* For touch screens. A keyboard has the keys themselves. */}
          <footer>
            <button type="button" tabIndex={-1} onMouseDown={keepFocus} onClick={() => editor.current?.accept()}>
              <kbd>Tab</kbd> Accept
            </button>
            <button type="button" tabIndex={-1} onMouseDown={keepFocus} onClick={() => editor.current?.dismiss()}>
              <kbd>Esc</kbd> Dismiss
            </button>
            <span>With no suggestion, Tab leaves the editor.</span>
          </footer>
        </section>
        <Suggestions suggestions={suggestions} chosen={chosen} onChoose={setPicked} />
        <Prompt suggestion={chosen} markers={markers} />
      </div>
    </div>
  );
}

function useSuggestions(gatewayKey: string): { source: Source; suggestions: Suggestion[]; problem: string } {
  const [suggestions, setSuggestions] = useState<Suggestion[]>([]);
  const [problem, setProblem] = useState("");
  const key = useRef(gatewayKey);
  key.current = gatewayKey;
  const [source] = useState<Source>({
    async suggest(state, signal) {
      try {
        const suggestion = await infill(state, key.current, signal);
        setSuggestions((earlier) => [suggestion, ...earlier].slice(0, LISTED));
        setProblem("");
        return suggestion.text;
      } catch (error) {
        if (!signal.aborted) setProblem((error as Error).message);
        return "";
      }
    },
    noteAccepted: () => reportAccepted(key.current),
  });
  return { source, suggestions, problem };
}
