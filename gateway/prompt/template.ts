import type { Part } from "../../queue/job.ts";

export type Slot = "prefix" | "suffix" | "path" | "repository" | "text";
export type TemplatePiece = { marker: string } | { text: string } | { slot: Slot };

const SLOT = /\{(prefix|suffix|path|repository|text)\}/;

/** Splits a family's template into markers, slots and literal text. */
export function parseTemplate(template: string, markers: string[]): TemplatePiece[] {
  const [marker, ...others] = markers;
  if (marker !== undefined) {
    return template
      .split(marker)
      .flatMap((rest, index) => [...(index > 0 ? [{ marker }] : []), ...parseTemplate(rest, others)]);
  }
  return template.split(SLOT).flatMap((text, index): TemplatePiece[] => {
    if (index % 2 === 1) return [{ slot: text as Slot }];
    return text === "" ? [] : [{ text }];
  });
}

/** The template is parsed before the values go in, so nothing in a value can become a marker or a slot. */
export function fillTemplate(template: string, markers: string[], values: Partial<Record<Slot, Part[]>>): Part[] {
  return parseTemplate(template, markers).flatMap((piece) => ("slot" in piece ? (values[piece.slot] ?? []) : [piece]));
}
