import type { Queryable } from "../../db/connection";
import type { RuleProblem } from "../model/api/rules";
import { functionName } from "./names";

interface Health {
  name: string;
  declared: boolean;
  /** Null when an async rule has no trigger. False when it is disabled, on the table or on any partition. */
  enabled: boolean | null;
  error: string | null;
  errorAt: Date | null;
}

function problemsOf({ declared, enabled, error, errorAt }: Health): RuleProblem[] {
  const problems: RuleProblem[] = [];
  const add = (kind: RuleProblem["kind"], message: string, at: Date | null = null): void =>
    void problems.push({ kind, message, at: at?.toISOString() ?? null });
  if (enabled === null) {
    add(
      "trigger-missing",
      "Its trigger has gone from the table, so no write fires it. A node that declares it installs it again when it starts.",
    );
  }
  if (enabled === false) {
    add(
      "trigger-disabled",
      "Its trigger is disabled, so writes do not fire it. ALTER TABLE … ENABLE TRIGGER mends that.",
    );
  }
  if (!declared)
    add("undeclared", "No live node declares it. If it has left the config for good, remove it.");
  if (error !== null)
    add("condition-failing", `Its condition failed, so a write did not fire it: ${error}`, errorAt);
  return problems;
}

/** What is wrong with each of these rules. An error of a condition counts for a day, or until the rule changes. */
export async function readRuleProblems(
  sql: Queryable,
  names: readonly string[],
): Promise<Map<string, RuleProblem[]>> {
  const rows = await sql<Health[]>`
    select r.name, e.message as error, e.at as "errorAt",
      exists (select from signalbox.node n
              where n.lease_until > now() and n.state <> 'lost' and n.declares->'rules' ? r.name) as declared,
      (select definition ->> 'when' <> 'async' from signalbox.rule where name = r.name) or
      (select bool_and(t.tgenabled in ('O', 'A')) from pg_trigger t join pg_proc p on p.oid = t.tgfoid
       where p.proname = r.function and p.pronamespace = 'signalbox'::regnamespace) as enabled
    from unnest(${names}::text[], ${names.map(functionName)}::text[]) as r (name, function)
    left join lateral (
      select message, at from signalbox.rule_error
      where rule = r.name and at > now() - interval '1 day' order by at desc limit 1
    ) e on true`;
  return new Map(rows.map((row) => [row.name, problemsOf(row)]));
}

export function isRemovable(problems: readonly RuleProblem[]): boolean {
  return problems.some(({ kind }) => kind === "undeclared" || kind === "trigger-missing");
}
