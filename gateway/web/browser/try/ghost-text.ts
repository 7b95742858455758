import { type EditorState, StateEffect, StateField, type Transaction } from "@codemirror/state";
import { Decoration, type DecorationSet, EditorView, WidgetType } from "@codemirror/view";

export interface Ghost {
  /** What is left of the suggestion, from the cursor on. */
  text: string;
  /** The user has typed its start, which the gateway already counts as accepting it. */
  followed: boolean;
}

export const setGhost = StateEffect.define<Ghost | null>();

/** The suggestion on show. It shrinks as it is typed, and goes at any other edit or move. */
export const ghostText = StateField.define<Ghost | null>({
  create: () => null,
  update(ghost, transaction) {
    const effect = transaction.effects.find((effect) => effect.is(setGhost));
    if (effect) return effect.value;
    if (ghost && transaction.docChanged) return afterEdit(ghost, transaction);
    return transaction.newSelection.eq(transaction.startState.selection) ? ghost : null;
  },
  provide: (field) => EditorView.decorations.compute([field, "selection"], decorate),
});

function afterEdit({ text }: Ghost, { startState, newDoc, newSelection, changes }: Transaction): Ghost | null {
  const from = startState.selection.main.head;
  const to = newSelection.main.head;
  let onlyTyped = to > from;
  changes.iterChangedRanges((fromA, toA, _fromB, toB) => {
    onlyTyped &&= fromA === from && toA === from && toB === to;
  });
  const rest = text.slice(to - from);
  return onlyTyped && rest && text.startsWith(newDoc.sliceString(from, to)) ? { text: rest, followed: true } : null;
}

function decorate(state: EditorState): DecorationSet {
  const ghost = state.field(ghostText);
  if (!ghost) return Decoration.none;
  return Decoration.set(
    Decoration.widget({ widget: new GhostWidget(ghost.text), side: 1 }).range(state.selection.main.head),
  );
}

class GhostWidget extends WidgetType {
  readonly text: string;

  constructor(text: string) {
    super();
    this.text = text;
  }

  override get lineBreaks(): number {
    return this.text.split("\n").length - 1;
  }

  override eq(other: GhostWidget): boolean {
    return other.text === this.text;
  }

  override ignoreEvent(): boolean {
    return false;
  }

  toDOM(): HTMLElement {
    return Object.assign(document.createElement("span"), { className: "ghost", textContent: this.text });
  }
}
