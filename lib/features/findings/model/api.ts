import * as z from "zod";
import {
  booleanParam,
  changeSchema,
  listParam,
  oneOf,
  pageShape,
  timeSchema,
} from "../../../model/api/common";
import { planSchema, planShape } from "../../../model/api/plan";
import { frameSchema, stackSchema } from "../../../model/jobs/evidence";
import { durationMs, idSchema, instantSchema, nameSchema, strictObject } from "../../../model/validate";
import { runbookEntries } from "../../model";
import { leftoversSchema } from "./leftovers";

export type FindingKind = keyof typeof runbookEntries;
export const FINDING_KINDS = (Object.keys(runbookEntries) as FindingKind[]).sort(
  (a, b) => runbookEntries[a].position - runbookEntries[b].position,
);

/** `critical`: work is not getting done, and that will not mend itself. */
export const SEVERITIES = ["warning", "critical"] as const;
export type Severity = (typeof SEVERITIES)[number];

const SUBJECT_TYPES = [
  "task",
  "calendar",
  "rule",
  "queue",
  "pool",
  "node",
  "subscription",
  "check-in",
  /** Named by its task, since the key itself comes from a payload. */
  "key",
  "destination",
  "host",
  "collector",
  "database",
] as const;

/** A page of the console, from its root and without any path prefix: `/jobs/7`. */
const hrefSchema = z.string();

/** What is at fault. */
const subjectSchema = z.object({ type: z.enum(SUBJECT_TYPES), name: z.string() });
export type Subject = z.infer<typeof subjectSchema>;

const factSchema = z.object({
  label: z.string(),
  value: z.union([z.string(), z.number()]),
  /** How to show the value: milliseconds, a size, an ISO time, or text in a fixed-width font. */
  format: z.enum(["duration", "bytes", "time", "code"]).optional(),
  href: hrefSchema.optional(),
});
export type Fact = z.infer<typeof factSchema>;

/** Where a blamed job was when its stack was last taken. */
const blamedCodeSchema = z.object({
  jobId: z.string(),
  activity: z.enum(["spinning", "awaiting", "blocked", "locked", "unknown"]),
  /** The innermost frame in the user's code. */
  frame: frameSchema.omit({ user: true }),
  source: stackSchema.shape.source,
  takenAt: timeSchema,
});
export type BlamedCode = z.infer<typeof blamedCodeSchema>;

/** A database session that others wait for, or that holds back vacuum. */
const holderSchema = z.object({
  pid: z.number(),
  application: z.string(),
  user: z.string().nullable(),
  /** As in `pg_stat_activity`: `idle in transaction`. */
  state: z.string().nullable(),
  query: z.string().nullable(),
  /** When its transaction began. */
  since: timeSchema.nullable(),
  /** Set if the session is a job's. */
  jobId: z.string().nullable(),
});
export type Holder = z.infer<typeof holderSchema>;

/** One shape for every kind, so that one component draws them all. */
const evidenceSchema = z.object({
  facts: z.array(factSchema),
  links: z.array(z.object({ label: z.string(), href: hrefSchema })),
  code: blamedCodeSchema.optional(),
  holder: holderSchema.optional(),
});
export type Evidence = z.infer<typeof evidenceSchema>;

export const remedySchema = z.object({
  /** The same in every finding that offers it, such as `deactivate-rule`. Guards name it. */
  id: z.string(),
  /** An `action` is applied by one call. `advice` needs a person, and may have a page to go to. */
  type: z.enum(["action", "advice"]),
  /** For a button: "Deactivate the rule". */
  label: z.string(),
  /** What it would touch, or the advice itself: "Kill 8 running jobs and cancel 12 triggers." */
  preview: z.string(),
  destructive: z.boolean(),
  href: hrefSchema.nullable(),
});
export type Remedy = z.infer<typeof remedySchema>;

const appliedRemedySchema = changeSchema.extend({ remedy: z.string(), message: z.string() });
export type AppliedRemedy = z.infer<typeof appliedRemedySchema>;

/** The reply to GET /findings/:id and to acknowledging and muting, and an item of GET /findings. */
export const findingSchema = z.object({
  id: z.string(),
  /** It can change while the finding is open: a `stuck-job` that worsens becomes a `starved-pool`. */
  kind: z.enum(FINDING_KINDS),
  state: z.enum(["open", "closed"]),
  /** The worst that it has been. */
  severity: z.enum(SEVERITIES),
  /** Names the cause. Findings that recur share it, and a mute holds for it. */
  cause: z.string(),
  /**
   * What is at fault. This, `summary` and `evidence` describe the present while the cause lasts, and afterwards its
   * worst moment.
   */
  subject: subjectSchema,
  /** The problem, in words. */
  summary: z.string(),
  evidence: evidenceSchema,
  /** The best first. A closed finding has only those for its leftovers. */
  remedies: z.array(remedySchema),
  /** Of a closed finding: what it harmed that is still failed, killed or held. Null if nothing is. */
  leftovers: leftoversSchema.nullable(),
  /** The release under which it opened. Null if no node had ever started. */
  release: z.string().nullable(),
  /** The console's page on what this kind means and what to do. */
  runbook: hrefSchema,
  openedAt: timeSchema,
  /** When it went from `warning` to `critical`. */
  escalatedAt: timeSchema.nullable(),
  /** When the summary and the evidence were last true. */
  seenAt: timeSchema,
  /** Set while the cause is gone and the finding waits to be sure of that. */
  clearingSince: timeSchema.nullable(),
  closedAt: timeSchema.nullable(),
  /** Who is dealing with it. An escalation clears it. */
  acknowledged: changeSchema.nullable(),
  mutedUntil: timeSchema.nullable(),
  mutedBy: z.string().nullable(),
  /** The last 20 remedies that people and guards have applied, oldest first. */
  applied: z.array(appliedRemedySchema),
});
export type Finding = z.infer<typeof findingSchema>;

/**
 * GET /findings. Open ones come most severe first, and any other list newest first. `from` and `to` keep those that
 * were open at some time between them, and make `state` default to `all`. So does `leftovers`, which keeps the closed ones that have some.
 */
export const findingQuerySchema = strictObject({
  ...pageShape,
  /** Open findings, closed ones or both. With no filter, the list has the open ones. */
  state: oneOf(["open", "closed", "all"]).optional(),
  /**
   * Only findings of these kinds. The runbook lists them.
   * @takes list of strings
   */
  kind: listParam(oneOf(FINDING_KINDS)).optional(),
  /** Only findings of this severity. */
  severity: oneOf(SEVERITIES).optional(),
  /** Only findings that were open at some time from this one on. */
  from: instantSchema.optional(),
  /** Only findings that were open at some time before this one. */
  to: instantSchema.optional(),
  /** With true, only closed findings that have left work undone. Such a page may be short and still have a cursor. */
  leftovers: booleanParam.refine(Boolean, "expected true").optional(),
});
export type FindingQuery = z.output<typeof findingQuerySchema>;

/** POST /findings/:id/mute */
export const muteSchema = strictObject({
  /** How long the mute lasts. */
  for: durationMs("1s", "30d").prefault("1h"),
}).prefault({});

/** POST /findings/:id/remedies/:remedy */
export const remedyParamsSchema = z.object({ id: idSchema, remedy: nameSchema });
export const applyRemedySchema = strictObject({
  /** Only looks again, for a preview with fresh counts. */
  dryRun: z.boolean({ error: "expected true or false" }).optional(),
  ...planShape,
}).prefault({});

export const remedyResultSchema = z.object({
  remedy: remedySchema,
  applied: z.boolean(),
  /** What was done: "Killed 8 jobs." In a dry run, the preview. */
  message: z.string(),
  /** Set if the work goes on in the background: follow it at GET /bulk/:id. */
  bulkId: z.string().nullable(),
  /** Of a dry run: holds the remedy to what that counted. */
  plan: planSchema.optional(),
});
export type RemedyResult = z.infer<typeof remedyResultSchema>;
