import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import type { Extension } from "@codemirror/state";
import { EditorView } from "@codemirror/view";
import { tags } from "@lezer/highlight";

/** The colours are the page's, which follow light and dark. */
export const theme: Extension = [
  EditorView.theme({
    "&": { height: "100%", fontSize: "var(--code-size)" },
    "&.cm-focused": { outline: "none" },
    ".cm-scroller": { fontFamily: "var(--mono)", fontVariantLigatures: "none", lineHeight: "1.65" },
    ".cm-content": { padding: "14px 0", caretColor: "var(--accent)" },
    ".cm-line": { padding: "0 16px 0 8px" },
    ".cm-gutters": { background: "var(--surface)", color: "var(--faint)", border: "none" },
    ".cm-lineNumbers .cm-gutterElement": { padding: "0 8px 0 16px" },
    ".cm-activeLine": { background: "var(--tint)" },
    ".cm-activeLineGutter": { background: "var(--tint)", color: "var(--text)" },
    ".ghost": { color: "var(--faint)", fontStyle: "italic" },
  }),
  syntaxHighlighting(
    HighlightStyle.define([
      { tag: [tags.keyword, tags.self], color: "var(--keyword)" },
      { tag: [tags.string, tags.regexp], color: "var(--accent)" },
      { tag: [tags.number, tags.bool, tags.null, tags.typeName, tags.className], color: "var(--warm)" },
      { tag: [tags.function(tags.variableName), tags.function(tags.propertyName)], color: "var(--name)" },
      { tag: tags.comment, color: "var(--muted)" },
    ]),
  ),
];
