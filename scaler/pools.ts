import { z } from "zod";

const poolSchema = z
  .strictObject({
    deployment: z.string().min(1),
    min: z.int().nonnegative().default(1),
    max: z.int().positive(),
    workingHoursMin: z.int().nonnegative().default(0),
  })
  .refine(({ min, workingHoursMin, max }) => Math.max(min, workingHoursMin) <= max, "a minimum is above max");

export type ScaledPool = z.infer<typeof poolSchema> & { name: string };

/** Reads `{"default": {"deployment": "workers", "max": 4}}`. */
export function parsePools(json: string): ScaledPool[] {
  const { data, error } = z.record(z.string(), poolSchema).safeParse(JSON.parse(json));
  if (error) throw new Error(z.prettifyError(error));
  return Object.entries(data).map(([name, pool]) => ({ name, ...pool }));
}
