import * as z from "zod";
import { countSchema } from "../../model/api/common";
import { engineStateSchema, holdSchema } from "../../model/api/engine-state";
import { environmentSchema } from "../../model/config/environment";
import { strictObject } from "../../model/validate";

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
