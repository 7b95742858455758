import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { indentOnInput } from "@codemirror/language";
import { EditorState } from "@codemirror/state";
import {
  EditorView,
  highlightActiveLine,
  highlightActiveLineGutter,
  keymap,
  lineNumbers,
  ViewPlugin,
} from "@codemirror/view";
import { ghostText } from "./ghost-text.ts";
import { CURSOR, type Sample } from "./samples.ts";
import { type Source, Suggester } from "./suggester.ts";
import { theme } from "./theme.ts";

export interface Editor {
  /** Each sample keeps its edits while another is open. */
  open(sample: Sample): void;
  accept(): void;
  dismiss(): void;
}

export function createEditor(host: HTMLElement, source: Source): Editor {
  // In a shadow root CodeMirror adopts a style sheet. Elsewhere it writes a <style>, which the page's policy forbids.
  const view = new EditorView({ parent: host.attachShadow({ mode: "open" }) });
  const suggester = ViewPlugin.define((view) => new Suggester(view, source));
  const run = (command: "accept" | "dismiss") => view.plugin(suggester)?.[command]() ?? false;
  const extensions = [
    ghostText,
    suggester,
    // With no suggestion, Tab leaves the editor as it would any other field.
    keymap.of([
      { key: "Tab", run: () => run("accept") },
      { key: "Escape", run: () => run("dismiss") },
      ...defaultKeymap,
      ...historyKeymap,
    ]),
    history(),
    indentOnInput(),
    lineNumbers(),
    highlightActiveLine(),
    highlightActiveLineGutter(),
    EditorView.lineWrapping,
    EditorView.contentAttributes.of({ "aria-label": "Code" }),
    theme,
  ];
  const stateOf = ({ text, language }: Sample) =>
    EditorState.create({
      doc: text.replace(CURSOR, ""),
      selection: { anchor: text.indexOf(CURSOR) },
      extensions: [extensions, language],
    });
  const left = new Map<Sample | undefined, EditorState>();
  let opened: Sample | undefined;

  return {
    open(sample) {
      left.set(opened, view.state);
      view.setState(left.get(sample) ?? stateOf(sample));
      opened = sample;
      view.focus();
    },
    accept: () => run("accept"),
    dismiss: () => run("dismiss"),
  };
}
