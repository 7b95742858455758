import { z } from "zod";

const template = (...slots: string[]) =>
  z.string().refine((text) => slots.every((slot) => text.split(`{${slot}}`).length === 2), {
    error: `must hold ${slots.map((slot) => `{${slot}}`).join(" and ")} exactly once`,
  });

/**
 * How a model was trained to fill in. Templates are literal text, markers, and slots in braces;
 * the order of `{prefix}` and `{suffix}` in them is the model's order.
 */
export const familySchema = z
  .strictObject({
    name: z.string().min(1),
    /** Every special token that the templates use. All of them also end a suggestion. */
    markers: z.array(z.string().min(1)).min(1),
    /** Other tokens that end a suggestion. Those that the vocabulary lacks are passed over. */
    endTokens: z.array(z.string().min(1)).default([]),
    fill: template("prefix", "suffix"),
    /** The layout for context files. Without one, they go ahead of `fill` as plain text. */
    repository: z
      .strictObject({
        /** May hold `{repository}`. */
        header: z.string().default(""),
        /** Once per context file. May hold `{path}`. */
        file: template("text"),
        /** The edited file. May hold `{path}`. */
        fill: template("prefix", "suffix"),
      })
      .optional(),
  })
  .superRefine(({ markers, fill, repository }, context) => {
    // A marker that is misspelt in a template would reach the model as text, and spoil every suggestion in silence.
    const templates = [fill, ...Object.values(repository ?? {})].join("\n");
    for (const marker of markers.filter((marker) => !templates.includes(marker))) {
      context.addIssue({ code: "custom", path: ["markers"], message: `No template uses ${marker}` });
    }
  });

export type Family = z.infer<typeof familySchema>;
