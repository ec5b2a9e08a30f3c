import { isNull } from "drizzle-orm";
import { boolean, customType, index, text, uniqueIndex } from "drizzle-orm/pg-core";
import type { RuleDefinition } from "../../lib/features/rules/model/config";
import type { RuleState } from "../../lib/model/states";
import { instant, int8, jsonb, serial8, signalbox } from "../columns";

/** A rule as last published, and its switch. Publishing writes only the definition, so the switch outlives it. */
export const rule = signalbox.table("rule", {
  name: text("name").primaryKey(),
  /** Its `table` is qualified by the schema. */
  definition: jsonb("definition").$type<RuleDefinition>().notNull(),
  state: text("state").$type<RuleState>().notNull().default("active"),
  /** Null until an operator has moved the switch. */
  changedBy: text("changed_by"),
  changedAt: instant("changed_at"),
  /** What the deactivation in force asked for, which also goes for jobs that are committed after it. */
  kill: boolean("kill").notNull().default(false),
  purge: boolean("purge").notNull().default(false),
});

const idRanges = customType<{ data: string }>({ dataType: () => "int8multirange" });

/** The jobs that the deactivation in force was confirmed for, if it came with a plan. No other is killed or cancelled. */
export const rulePlan = signalbox.table("rule_plan", {
  rule: text("rule")
    .primaryKey()
    .references(() => rule.name, { onDelete: "cascade" }),
  running: idRanges("running").notNull(),
  waiting: idRanges("waiting").notNull(),
});

/** The jobs that a rule's deactivation killed, cancelled or asked their nodes to give back. Its receipt is read from here. */
export const ruleStop = signalbox.table("rule_stop", {
  id: serial8("id").primaryKey(),
  rule: text("rule")
    .notNull()
    .references(() => rule.name, { onDelete: "cascade" }),
  at: instant("at").notNull().defaultNow(),
  jobIds: int8("job_ids").array().notNull(),
  /** Activating the rule offers to rerun them. False if they were only to be held, and once it has been activated. */
  offered: boolean("offered").notNull().default(true),
});

/** A time in which writes did not fire a rule, because of its trigger. */
export const ruleGap = signalbox.table(
  "rule_gap",
  {
    id: serial8("id").primaryKey(),
    rule: text("rule")
      .notNull()
      .references(() => rule.name, { onDelete: "cascade" }),
    cause: text("cause").notNull(),
    /** When the trigger was last seen to work. Null if no node was watching. */
    since: instant("since"),
    endedAt: instant("ended_at"),
    /** Why the last try to put the trigger back failed. */
    obstacle: text("obstacle"),
  },
  (t) => [uniqueIndex("rule_gap_open").on(t.rule).where(isNull(t.endedAt))],
);

/** A sample of the errors of conditions. It has no foreign key, whose check would lock the rule's row. */
export const ruleError = signalbox.table(
  "rule_error",
  {
    rule: text("rule").notNull(),
    at: instant("at").notNull(),
    code: text("code").notNull(),
    message: text("message").notNull(),
  },
  (t) => [index("rule_error_rule").on(t.rule, t.at)],
);
