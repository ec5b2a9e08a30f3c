import * as z from "zod";
import { checkList } from "../../../model/config/config";
import type { TaskSettings } from "../../../model/config/settings";
import { debounceSchema } from "../../../model/jobs/debounce";
import { nameSchema, strictObject, textSchema } from "../../../model/validate";

export const RULE_OPERATIONS = ["insert", "update", "delete"] as const;
export type RuleOperation = (typeof RULE_OPERATIONS)[number];

/** `before` and `after` rules are sync: they run inside the transaction of a `box.write` or a POST /records. */
export const RULE_TIMINGS = ["async", "before", "after"] as const;

export const ruleSchema = strictObject({
  /** Identifies the rule. The jobs of an async rule are named `ASYNC: <name>`. */
  name: nameSchema,
  /** The table, written as in SQL: `public."Order Lines"`. It may be partitioned. */
  table: nameSchema,
  /** The writes that fire the rule. */
  on: z.array(z.enum(RULE_OPERATIONS)).min(1, "name at least one of insert, update and delete"),
  /**
   * `async` enqueues a job. `before` and `after` make it a sync rule, which runs inside the transaction of a
   * `box.write` or a `POST /records`.
   */
  when: z.enum(RULE_TIMINGS, { error: 'expected "async", "before" or "after"' }).default("async"),
  /**
   * SQL over `new`, `old` and `tg_op` that must be true for the rule to fire. `old` is null on insert, and `new` on
   * delete.
   */
  condition: textSchema.regex(/\S/, "cannot be empty").optional(),
  /** An update fires the rule only if the value of one of these columns has changed. */
  columns: z.array(nameSchema).min(1, "name at least one column").optional(),
  /**
   * The columns that the payload holds.
   * @default all
   */
  select: z.array(nameSchema).min(1, "name at least one column").optional(),
  /**
   * SQL such as `new.id`. Writes with the same value share one waiting job, which has the newest row. For async
   * rules only.
   */
  key: textSchema.regex(/\S/, "cannot be empty").optional(),
  /** With `key`, waits for a burst of writes to end before the job runs. */
  debounce: debounceSchema.optional(),
  /** The task to run. It keeps its own queue, priority, retries and timeout. */
  task: nameSchema,
})
  .refine((rule) => !rule.columns || rule.on.includes("update"), {
    path: ["columns"],
    error: 'limits updates only, so `on` must include "update"',
  })
  .refine((rule) => !rule.debounce || rule.key !== undefined, {
    path: ["debounce"],
    error: 'needs a key, such as "new.id"',
  })
  .refine((rule) => rule.key === undefined || rule.when === "async", {
    path: ["key"],
    error: "is for async rules only, since a sync rule runs within each write",
  });
export type RuleDefinition = z.output<typeof ruleSchema>;

/**
 * What a rule's task is given: the row, or the columns that its `select` names. `int8` and `numeric` columns are
 * strings. With `byKey`, the row was past the limits of a payload, and `new` and `old` hold its key alone.
 */
export type RulePayload<Row = Record<string, unknown>> = { table: string; byKey?: true } & (
  | { op: "insert"; new: Row; old: null }
  | { op: "update"; new: Row; old: Row }
  | { op: "delete"; new: null; old: Row }
);

export const rulesConfig = {
  keys: {
    /** Tasks that run when a row of one of your tables changes. */
    rules: z.array(ruleSchema).default([]),
  },
  check: (config: { rules: RuleDefinition[]; tasks: TaskSettings[] }, context: z.RefinementCtx): void =>
    checkList(config, "rules", context),
};
