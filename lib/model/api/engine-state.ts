import * as z from "zod";
import { UNWRITABLE, type UnwritableCause } from "../unwritable";
import { timeSchema } from "./common";

export const holdSchema = z.object({
  /** `restored`: the database comes from a dump. `environment`: it has another name than the process. */
  cause: z.enum(["restored", "environment"]),
  reason: z.string(),
});
export type Hold = z.infer<typeof holdSchema>;

/** GET /engine/state, which every page reads. GET /engine has these too. */
export const engineStateSchema = z.object({
  /** This console's name for it, or else the database's. */
  environment: z.string().nullable(),
  /** Set while no job or delivery starts until someone releases the engine. */
  held: holdSchema.nullable(),
  /** Set while the database answers and takes no writes. `since` is when this console noticed. */
  unwritable: z
    .object({
      cause: z.enum(Object.keys(UNWRITABLE) as UnwritableCause[]),
      reason: z.string(),
      since: timeSchema,
    })
    .nullable(),
});
export type EngineState = z.infer<typeof engineStateSchema>;
