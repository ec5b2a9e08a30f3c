import * as z from "zod";
import { changeSchema, timeSchema } from "../../../model/api/common";
import { FINDING_KINDS, SEVERITIES, type Finding } from "../../findings/model/api";

/** The body of a webhook alert. It has no evidence, which may quote users' data: that stays behind the link. */
export interface Alert {
  type:
    | "finding.opened"
    | "finding.closed"
    | "database.unwritable"
    | "database.writable"
    | "engine.held"
    | "test"
    // Only by mail, to a subscription's owner.
    | "deliveries.undelivered";
  timestamp: string;
  /** Added when the alert is sent, and put in front of its title. Null if the environment has no name. */
  environment?: string | null;
  /** One line: "Critical: Node lost (web-1)". */
  title: string;
  text: string;
  /** The finding in the console. Null if no console has ever started, and the config has no `publicUrl`. */
  url: string | null;
  finding: AlertFinding | null;
  /** A sentence on each thing that a guard will do, or that a guard or a person has done. */
  notes: string[];
}

type AlertFinding = Pick<
  Finding,
  | "id"
  | "kind"
  | "severity"
  | "cause"
  | "subject"
  | "summary"
  | "openedAt"
  | "closedAt"
  | "release"
  | "leftovers"
>;

const outcomeSchema = z.object({ at: timeSchema, error: z.string().nullable() });

/** An item of GET /alerts/channels. */
export const channelViewSchema = z.object({
  name: z.string(),
  type: z.enum(["email", "webhook", "slack"]),
  /** The addresses, the URL's origin, or `$NAME` for a variable. A URL's path may be a secret. */
  to: z.string(),
  signed: z.boolean(),
  minSeverity: z.enum(SEVERITIES),
  kinds: z.array(z.enum(FINDING_KINDS)).nullable(),
  /** Null for a channel of the config. */
  added: changeSchema.nullable(),
  /** The latest send, tests included. */
  last: outcomeSchema.nullable(),
  /** Alerts that wait to be sent, or sent again. */
  pending: z.number(),
  /** Why some process cannot send by it. */
  problems: z.array(z.string()),
});
export type ChannelView = z.infer<typeof channelViewSchema>;

/** POST /alerts/channels/:name/test */
export const channelTestSchema = z.object({ sent: z.boolean(), error: z.string().nullable() });
export type ChannelTest = z.infer<typeof channelTestSchema>;

/** GET /alerts/heartbeat */
export const heartbeatViewSchema = z.object({
  /** Null if the config has none. */
  to: z.string().nullable(),
  everyMs: z.number().nullable(),
  last: outcomeSchema.nullable(),
  problems: z.array(z.string()),
});
export type HeartbeatView = z.infer<typeof heartbeatViewSchema>;

/** An item of GET /alerts/guards. */
export const guardViewSchema = z.object({
  name: z.string(),
  kind: z.enum(FINDING_KINDS),
  subject: z.string().nullable(),
  remedy: z.string(),
  afterMs: z.number(),
  coolDownMs: z.number(),
  last: outcomeSchema.extend({ findingId: z.string(), message: z.string().nullable() }).nullable(),
});
export type GuardView = z.infer<typeof guardViewSchema>;
