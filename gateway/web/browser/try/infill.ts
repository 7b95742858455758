import type { EditorState } from "@codemirror/state";
import { call } from "../gateway.ts";

const LIMITS = { n_predict: 64, t_max_predict_ms: 250 };

interface InfillReply {
  content: string;
  model: string;
  prompt: string;
  timings: { cache_n: number; prompt_n: number };
}

export interface Suggestion {
  text: string;
  model: string;
  /** From sending the request to having read its reply. */
  latencyMs: number;
  cachedTokens: number;
  promptTokens: number;
  prompt: string;
  /** The editor's text when it was asked for. */
  source: string;
}

/** Asks as llama.vim does. */
export async function infill(state: EditorState, key: string, signal: AbortSignal): Promise<Suggestion> {
  const cursor = state.selection.main.head;
  const line = state.doc.lineAt(cursor);
  const startedAtMs = performance.now();
  const { content, model, prompt, timings } = await call<InfillReply>("infill", key, signal, {
    ...LIMITS,
    input_prefix: state.sliceDoc(0, line.from),
    prompt: state.sliceDoc(line.from, cursor),
    input_suffix: state.sliceDoc(cursor),
    n_indent: line.text.search(/\S|$/),
    response_fields: ["content", "model", "prompt", "timings"],
  });
  return {
    text: content.trimEnd(),
    model,
    latencyMs: performance.now() - startedAtMs,
    cachedTokens: timings.cache_n,
    promptTokens: timings.cache_n + timings.prompt_n,
    prompt,
    source: state.sliceDoc(),
  };
}

/** Tabby's event, which the fleet's acceptance counts. Losing one is no reason to trouble the user. */
export function reportAccepted(key: string): void {
  call("v1/events", key, undefined, { type: "select", completion_id: "page", choice_index: 0 }).catch(() => {});
}
