import * as z from "zod";
import { changeSchema, countSchema, timeSchema } from "../../../model/api/common";
import { planSchema, planShape } from "../../../model/api/plan";
import { RULE_STATES } from "../../../model/states";
import { strictObject } from "../../../model/validate";
import { RULE_OPERATIONS, RULE_TIMINGS } from "./config";

/** The figures of a rule cover this long. */
export const RULE_STATS_MINUTES = 15;

const RULE_PROBLEMS = [
  "undeclared",
  "trigger-missing",
  "trigger-disabled",
  "replication-skipped",
  "condition-failing",
  "key-failing",
  "writes-missed",
  "table-changed",
] as const;

const ruleProblemSchema = z.object({
  kind: z.enum(RULE_PROBLEMS),
  message: z.string(),
  /** When the condition or the key last failed, or when writes stopped being missed. */
  at: timeSchema.nullable(),
});
export type RuleProblem = z.infer<typeof ruleProblemSchema>;

const ruleStatsSchema = z.object({
  /** Its jobs' attempts that ended, and how many of them failed. */
  runs: z.number(),
  failed: z.number(),
  /** How often it fires: those attempts, and its new jobs that have not ended one. */
  perMinute: z.number(),
  /** Null when none ended. */
  p50Ms: z.number().nullable(),
  p95Ms: z.number().nullable(),
  /** From 0 to 1: its part of the time that workers were busy, jobs still running included. */
  workerShare: z.number(),
});
export type RuleStats = z.infer<typeof ruleStatsSchema>;

/** An item of GET /rules. */
export const ruleViewSchema = z.object({
  name: z.string(),
  table: z.string(),
  on: z.array(z.enum(RULE_OPERATIONS)),
  when: z.enum(RULE_TIMINGS),
  condition: z.string().nullable(),
  key: z.string().nullable(),
  /** In milliseconds. */
  debounce: z.object({ wait: z.number(), max: z.number().optional() }).nullable(),
  columns: z.array(z.string()).nullable(),
  /** The columns that its payload holds. Null for all. */
  select: z.array(z.string()).nullable(),
  /** Whether rows that arrive by logical replication fire it. */
  firesOnReplicated: z.boolean(),
  task: z.string(),
  state: z.enum(RULE_STATES),
  active: z.boolean(),
  /** Who last activated or deactivated it, and when. */
  stateChange: changeSchema.nullable(),
  /** How many of its jobs are running. */
  running: z.number(),
  /** How many of its jobs are waiting. */
  waiting: countSchema,
  stats: ruleStatsSchema,
  problems: z.array(ruleProblemSchema),
  /** No live node declares it, or its trigger has gone. */
  removable: z.boolean(),
});
export type RuleView = z.infer<typeof ruleViewSchema>;

/** GET /rules/:name/impact: exact counts of what an action on the rule would touch. */
export const ruleImpactSchema = z.object({
  when: z.enum(RULE_TIMINGS),
  state: z.enum(RULE_STATES),
  running: z.number(),
  waiting: z.number(),
  /** Of those waiting: the held, the parked, and the work items that are not parked. */
  held: z.number(),
  parked: z.number(),
  workItems: z.number(),
  /** What its deactivation killed and cancelled, less what has been rerun or has expired. A fan-out counts once. */
  killed: z.number(),
  cancelled: z.number(),
  /** Holds a deactivation, an activation or a removal to these jobs. */
  plan: planSchema,
});
export type RuleImpact = z.infer<typeof ruleImpactSchema>;

const flag = z.boolean({ error: "expected true or false" }).default(false);

/** POST /rules/:name/deactivate. With `hold` the rule still fires, and its jobs wait until it is activated. */
export const deactivateRuleSchema = strictObject({
  /** Also kills its running jobs, on every node. Each keeps its stack and log. */
  kill: flag,
  /** Also cancels its waiting jobs, before any worker is freed. */
  purge: flag,
  /** The rule still fires, and its jobs wait until it is activated. */
  hold: flag,
  ...planShape,
});
export type DeactivateRule = Omit<z.output<typeof deactivateRuleSchema>, "plan">;

export const ruleDeactivatedSchema = z.object({
  name: z.string(),
  state: z.enum(RULE_STATES),
  active: z.literal(false),
  killed: z.number(),
  cancelled: z.number(),
  held: z.number(),
  /** How many of the cancelled and of the held are work items. */
  cancelledItems: z.number(),
  heldItems: z.number(),
  /** How many of the held were not in the plan. */
  later: z.number(),
  /** Jobs whose node has not answered yet. The request is stored. */
  stopping: z.number(),
  /** Jobs that are left to finish. */
  running: z.number(),
  message: z.string(),
});
export type RuleDeactivated = z.infer<typeof ruleDeactivatedSchema>;

/** POST /rules/:name/activate. `rerun` also reruns what the deactivation killed and cancelled. */
export const activateRuleSchema = strictObject({
  /** Also reruns what the deactivation killed and cancelled. */
  rerun: flag,
  ...planShape,
});
export type ActivateRule = Omit<z.output<typeof activateRuleSchema>, "plan">;

export const ruleActivatedSchema = z.object({
  name: z.string(),
  state: z.literal("active"),
  active: z.literal(true),
  released: z.number(),
  rerun: z.number(),
  /** Fan-outs that go on from where they were stopped. */
  resumed: z.number(),
  /** Jobs that the deactivation stopped, and that were not rerun. */
  left: z.number(),
  message: z.string(),
});
export type RuleActivated = z.infer<typeof ruleActivatedSchema>;

/** POST /rules/:name/remove, which is DELETE /rules/:name with a body. */
export const removeRuleSchema = strictObject(planShape);

export const ruleRemovedSchema = z.object({
  name: z.string(),
  /** False if it holds `later` jobs that were not in the plan. It is then switched off, and keeps them. */
  removed: z.boolean(),
  /** Its held jobs, which nothing could release any more. */
  cancelled: z.number(),
  later: z.number(),
  message: z.string(),
});
export type RuleRemoved = z.infer<typeof ruleRemovedSchema>;
