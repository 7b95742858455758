import type { VNode } from "preact";
import { Bar } from "../bar.tsx";
import { duration, number } from "../format.ts";
import type { Suggestion } from "./infill.ts";

interface Props {
  /** Newest first. */
  suggestions: Suggestion[];
  chosen?: Suggestion;
  onChoose: (suggestion: Suggestion) => void;
}

export function Suggestions({ suggestions, chosen, onChoose }: Props): VNode {
  return (
    <section class="card suggestions">
      <table aria-label="Suggestions">
        <thead>
          <tr>
            <th>Suggestion</th>
            <th>Latency</th>
            <th>Cached tokens</th>
          </tr>
        </thead>
        <tbody>
          {suggestions.map((suggestion) => {
            const { text, latencyMs, cachedTokens, promptTokens } = suggestion;
            return (
              <tr key={suggestion}>
                <td>
                  <button type="button" aria-pressed={suggestion === chosen} onClick={() => onChoose(suggestion)}>
                    {text ? <code>{text.replace(/\n\s*/g, " ↵ ")}</code> : <i>nothing to add</i>}
                  </button>
                </td>
                <td>{duration(latencyMs)}</td>
                <td>
                  {number(cachedTokens)} <span class="muted">of {number(promptTokens)}</span>
                  <Bar part={cachedTokens} whole={promptTokens} />
                </td>
              </tr>
            );
          })}
        </tbody>
      </table>
      {suggestions.length === 0 && <p class="empty">No suggestion yet. The first takes longest: nothing is cached.</p>}
    </section>
  );
}
