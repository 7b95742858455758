import { KNOWN_FAMILIES } from "../../families/known.ts";

/** A fill-in template as a plugin writes it into a prompt: three pieces of text around the two halves of the file. */
export interface WrittenLayout {
  open: string;
  between: string;
  /** Empty where the prompt ends at the cursor. */
  close: string;
  suffixFirst: boolean;
}

/** Plugins write SentencePiece's `▁` as a space, and leave Codestral's space to the tokeniser. */
const asWritten = (template: string) => template.replaceAll("▁<", " <").trimStart().replace("[PREFIX] ", "[PREFIX]");

/** Where two fit a prompt equally well, the earlier one counts. */
const TEMPLATES = [
  // twinny's CodeLlama, which has a space ahead of the suffix. It starts like this unless context files come first.
  "<PRE> \n{prefix} <SUF> {suffix} <MID>",
  ...KNOWN_FAMILIES.map(({ fill }) => asWritten(fill)),
  "<PRE>{prefix} <SUF> {suffix} <MID>",
  // Continue's Seed-Coder and Zed's GLM, neither in the order that the model was trained on.
  "<[fim-prefix]>{prefix}<[fim-suffix]>{suffix}<[fim-middle]>",
  "<|code_prefix|>{prefix}<|code_suffix|>{suffix}<|code_middle|>",
];

export const WRITTEN_LAYOUTS: WrittenLayout[] = [...new Set(TEMPLATES)].map((template) => {
  const [open = "", first, between = "", , close = ""] = template.split(/\{(prefix|suffix)\}/);
  return { open, between, close, suffixFirst: first === "suffix" };
});
