import * as z from "zod";
import { environmentSchema } from "../config-environment";
import { UNWRITABLE, type UnwritableCause } from "../unwritable";
import { strictObject } from "../validate";
import { countSchema, timeSchema } from "./common";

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

/** The body of POST /engine/release, and the query of its preview. */
export const releaseRequestSchema = strictObject({
  /** The database's name from now on. By default that of the held nodes, or else of this console. */
  environment: environmentSchema.optional(),
});

/** GET /engine/release */
export const releasePreviewSchema = z.object({
  held: holdSchema.nullable(),
  environment: z.object({ before: z.string().nullable(), after: z.string().nullable() }),
  /** Jobs that are due, deliveries' included. */
  jobs: countSchema,
  /** Deliveries that were under way, and subscriptions with an occurrence that has fallen due since. */
  deliveries: countSchema,
  subscriptions: countSchema,
  /** Alerts from before the hold, which will not be sent. */
  droppedAlerts: z.number(),
  /** All of that in sentences. */
  effects: z.array(z.string()),
});
export type ReleasePreview = z.infer<typeof releasePreviewSchema>;

/** POST /engine/release */
export const releaseReceiptSchema = engineStateSchema.extend({
  /** False if nothing was held, and so nothing was done. */
  released: z.boolean(),
  message: z.string(),
});
export type ReleaseReceipt = z.infer<typeof releaseReceiptSchema>;
