import * as z from "zod";

/** Opaque. A preview gives it, and an action that is given it back touches no more than that preview counted. */
export const planSchema = z.string({ error: "expected the plan of a preview" });

export const planShape = {
  /** Comes from a preview. An action that is given it touches nothing that the preview did not count. */
  plan: planSchema.optional(),
};
