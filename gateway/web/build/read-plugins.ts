import { lexer, type MarkedToken, type Token } from "marked";
import type { Block, Plugin, Span } from "../browser/connect/plugin.ts";

/** Reads docs/editors.md, where an editor is a `##` heading and each of its plugins a `###` under it. */
export function readPlugins(markdown: string): Plugin[] {
  const plugins: Plugin[] = [];
  let editor = "";
  let plugin: Plugin | undefined;
  for (const token of lexer(markdown) as MarkedToken[]) {
    if (token.type === "heading" && token.depth === 3) {
      plugin = { editor, name: token.text, blocks: [] };
      plugins.push(plugin);
    } else if (token.type === "heading") {
      editor = token.text;
      plugin = undefined;
    } else if (token.type !== "space") plugin?.blocks.push(blockOf(token));
  }
  return plugins;
}

function blockOf(token: MarkedToken): Block {
  if (token.type === "paragraph") return { kind: "prose", spans: spansOf(token.tokens) };
  if (token.type === "code") return { kind: "code", text: token.text };
  if (token.type === "table" && token.header.length === 2) {
    const rows = token.rows.map(([name, value]) => ({ name: name?.text ?? "", value: spansOf(value?.tokens ?? []) }));
    return { kind: "form", rows };
  }
  throw new Error(`The page shows paragraphs, code and tables of two columns, but docs/editors.md has:\n${token.raw}`);
}

/** A link keeps only its text: the page has no docs to lead to. */
function spansOf(tokens: Token[]): Span[] {
  return (tokens as MarkedToken[]).flatMap((token) => {
    if ("tokens" in token && token.tokens) return spansOf(token.tokens);
    return { text: "text" in token ? token.text : token.raw, code: token.type === "codespan" };
  });
}
