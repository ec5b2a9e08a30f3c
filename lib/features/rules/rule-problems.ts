import type { Queryable } from "../../../db/connection";
import type { ruleError, ruleGap } from "../../../db/schema/rules";
import { compact } from "../../model/lists";
import type { RuleProblem } from "./model/api";
import { triggerName } from "./triggers/names";
import { faultOf, readTriggerHealth, type TriggerFault, type TriggerHealth } from "./triggers/trigger-health";

const GAPS_SHOWN = 3;

type Gap = Omit<typeof ruleGap.$inferSelect, "id">;
type ConditionError = typeof ruleError.$inferSelect;

function problem(kind: RuleProblem["kind"], message: string, at: Date | null = null): RuleProblem {
  return { kind, message, at: at?.toISOString() ?? null };
}

/** What the table's owner runs, where our role may not. */
export function replicationAdvice(name: string, table: string): string {
  return `As the table's owner, run: alter table ${table} enable always trigger ${triggerName(name)}`;
}

function describeFault(fault: TriggerFault, health: TriggerHealth, gap: Gap | undefined): string {
  const { name, definition, tableExists, leftOn, declared, state, owned } = health;
  const { table } = definition;
  const next = gap?.obstacle
    ? ` Nodes keep trying to put it back: ${gap.obstacle}`
    : ` A node that declares the rule puts it back${declared && state === "inactive" ? " once the rule is on" : ""}.`;
  if (fault === "replication-skipped") {
    return `Rows that reach ${table} by logical replication cannot fire it.${owned ? next : ` ${replicationAdvice(name, table)}`}`;
  }
  if (fault === "trigger-disabled")
    return `Its trigger is disabled, so writes to ${table} do not fire it.${next}`;
  if (!tableExists) return `Its trigger has gone with ${table}, and is put back once a table has that name.`;
  const where = leftOn === null ? "has gone" : `is on ${leftOn}, which another table has replaced`;
  return `Its trigger ${where}, so writes to ${table} do not fire it.${next}`;
}

function describeGap({ cause, since, endedAt }: Gap, table: string): string {
  // Rounded outwards, so that the span holds every write that was missed.
  const utc = (at: Date, round: (seconds: number) => number): string =>
    new Date(round(at.getTime() / 1000) * 1000).toISOString().slice(0, 19).replace("T", " ");
  const span = `${since ? `between ${utc(since, Math.floor)} and` : "for some time before"} ${utc(endedAt!, Math.ceil)} UTC`;
  if (cause === "replication-skipped")
    return `Rows that were replicated to ${table} ${span} did not fire it.`;
  const what =
    cause === "trigger-missing" ? "had gone, and has been put back" : "was disabled, and is enabled again";
  return `Its trigger ${what}. Writes to ${table} ${span} did not fire it.`;
}

function errorProblem({ code, message, at }: ConditionError): RuleProblem {
  return code === "key"
    ? problem("key-failing", `Its key failed, so a write got a job of its own: ${message}`, at)
    : problem("condition-failing", `Its condition failed, so a write did not fire it: ${message}`, at);
}

function problemsOf(health: TriggerHealth, gaps: Gap[], error: ConditionError | undefined): RuleProblem[] {
  const { definition, tableExists, leftOn, missingColumns, declared } = health;
  const { table } = definition;
  const fault = faultOf(health);
  const open = gaps.find(({ endedAt }) => !endedAt);
  const ended = gaps.filter(({ endedAt }) => endedAt).slice(0, GAPS_SHOWN);
  const tableChanged = (how: string): RuleProblem =>
    problem("table-changed", `${how} No node can start until the config is corrected.`);
  return compact([
    fault && problem(fault, describeFault(fault, health, open)),
    !declared &&
      problem("undeclared", "No live node declares it. If it has left the config for good, remove it."),
    error && errorProblem(error),
    ...ended.map((gap) => problem("writes-missed", describeGap(gap, table), gap.endedAt)),
    !tableExists && leftOn && tableChanged(`${table} is now named ${leftOn}, where writes still fire it.`),
    missingColumns.length > 0 &&
      tableChanged(`Its payloads lack ${missingColumns.join(", ")}, which ${table} no longer has.`),
  ]);
}

/** What is wrong with each of these rules. A gap counts for a day, and so does an error of the present condition. */
export async function checkStoredRules(
  sql: Queryable,
  names: readonly string[],
): Promise<Map<string, { health: TriggerHealth; problems: RuleProblem[] }>> {
  const rules = await readTriggerHealth(sql, names);
  // After the triggers, so that one which is put back between the two reads shows in one of them.
  const [gaps, errors] = await Promise.all([
    sql<Gap[]>`
      select g.* from unnest(${names}::text[]) as r (name), lateral (
        select rule, cause, since, ended_at as "endedAt", obstacle from signalbox.rule_gap
        where rule = r.name and (ended_at is null or ended_at > now() - interval '1 day')
        order by id desc limit ${GAPS_SHOWN + 1}::integer) g`,
    sql<ConditionError[]>`
      select e.* from unnest(${names}::text[]) as r (name), lateral (
        select rule, code, message, at from signalbox.rule_error
        where rule = r.name and at > now() - interval '1 day' order by at desc limit 1) e`,
  ]);
  return new Map(
    rules.map((health) => {
      const own = ({ rule }: { rule: string }): boolean => rule === health.name;
      return [health.name, { health, problems: problemsOf(health, gaps.filter(own), errors.find(own)) }];
    }),
  );
}

export async function readRuleProblems(
  sql: Queryable,
  names: readonly string[],
): Promise<Map<string, RuleProblem[]>> {
  return new Map([...(await checkStoredRules(sql, names))].map(([name, { problems }]) => [name, problems]));
}

export function isRemovable(problems: readonly RuleProblem[]): boolean {
  return problems.some(({ kind }) => kind === "undeclared" || kind === "trigger-missing");
}
