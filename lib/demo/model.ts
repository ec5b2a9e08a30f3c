import * as z from "zod";

/** An item of GET /drills. Only the demo has these routes. */
export const drillSchema = z.object({
  name: z.string(),
  title: z.string(),
  /** What goes wrong, what to watch, and how to cure it. */
  summary: z.string(),
  watch: z.string(),
  cure: z.string(),
  /** The console's view to watch it in. */
  view: z.object({ label: z.string(), path: z.string() }),
  /** How it stands while under way, else null. */
  status: z.string().nullable(),
  /** The label of the action that ends a fault which lies outside Signalbox. */
  mend: z.string().nullable(),
});
export type DrillView = z.infer<typeof drillSchema>;

/** POST /drills/:name/start and /mend. `changes` are sentences on the settings, rules and subscriptions that it changed. */
export const drillResultSchema = drillSchema.extend({ changes: z.array(z.string()) });

/** An item of GET /drills/arrivals, newest first: what the demo's webhook receiver and SMTP server took. */
export const arrivalSchema = z.object({
  id: z.string(),
  at: z.iso.datetime(),
  type: z.enum(["webhook", "email"]),
  /** It is about a finding, and not one of the desk's own messages. */
  alert: z.boolean(),
  /** How many messages its address has taken, this one included. */
  nth: z.number(),
  /** The path, or the addresses. */
  to: z.string(),
  /** The mail's subject, or the webhook's content type. */
  subject: z.string(),
  bytes: z.number(),
  /** The start of the headers and body. A mail's are decoded. */
  text: z.string(),
});
export type Arrival = z.infer<typeof arrivalSchema>;
