import { isolateHistory } from "@codemirror/commands";
import type { EditorState } from "@codemirror/state";
import { EditorView, type ViewUpdate } from "@codemirror/view";
import { ghostText, setGhost } from "./ghost-text.ts";

/** Someone who holds an arrow key wants no suggestion at each place on the way. */
const SETTLE_MS = 150;
const ACCEPT = "input.complete";

export interface Source {
  /** Resolves to the text to show, which may be empty. */
  suggest(state: EditorState, signal: AbortSignal): Promise<string>;
  /** The user took a suggestion whole. */
  noteAccepted(): void;
}

/** Asks at every keystroke, and hangs up on the request before. */
export class Suggester {
  readonly #view: EditorView;
  readonly #source: Source;
  #timer: number | undefined;
  #request: AbortController | undefined;

  constructor(view: EditorView, source: Source) {
    this.#view = view;
    this.#source = source;
  }

  update({ docChanged, focusChanged, state, startState, transactions }: ViewUpdate): void {
    const { hasFocus } = this.#view;
    const arrived = focusChanged && hasFocus && !state.field(ghostText);
    const moved = !state.selection.eq(startState.selection);
    if (!docChanged && !moved && !arrived) return;
    this.#hangUp();
    if (!hasFocus || !state.selection.main.empty || transactions.some((one) => one.isUserEvent(ACCEPT))) return;
    this.#timer = setTimeout(() => void this.#ask(), moved && !docChanged ? SETTLE_MS : 0);
  }

  accept(): boolean {
    const { state } = this.#view;
    const ghost = state.field(ghostText);
    if (!ghost) return false;
    const edit = { userEvent: ACCEPT, annotations: isolateHistory.of("full"), scrollIntoView: true };
    this.#view.dispatch(state.replaceSelection(ghost.text), edit);
    if (!ghost.followed) this.#source.noteAccepted();
    return true;
  }

  dismiss(): boolean {
    this.#hangUp();
    const wasShown = this.#view.state.field(ghostText) !== null;
    this.#view.dispatch({ effects: setGhost.of(null) });
    return wasShown;
  }

  destroy(): void {
    this.#hangUp();
  }

  async #ask(): Promise<void> {
    this.#request = new AbortController();
    const { signal } = this.#request;
    const text = await this.#source.suggest(this.#view.state, signal);
    if (signal.aborted) return;
    if (text === "") return void this.dismiss();
    const followed = this.#view.state.field(ghostText)?.followed ?? false;
    const spoken = followed ? [] : [EditorView.announce.of(`Suggestion: ${text}`)];
    this.#view.dispatch({ effects: [setGhost.of({ text, followed }), ...spoken] });
  }

  #hangUp(): void {
    clearTimeout(this.#timer);
    this.#request?.abort();
  }
}
