import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import { isSignalboxError, messageOf } from "../../model/errors";
import { counted } from "../../model/text/words";
import type { RuleDefinition } from "./model/config";
import { replicationAdvice } from "./rule-problems";
import { functionName } from "./triggers/names";
import { checkRule, type CheckedRule } from "./triggers/resolve-rule";
import { isSubscribed } from "./triggers/trigger-health";

/** Says so if replicated rows cannot fire the rule. It is a warning once a subscription writes to the table. */
async function checkReplication(tx: Queryable, checked: CheckedRule): Promise<Remark[]> {
  const { definition, tableId, owned } = checked;
  const { name, table, when } = definition;
  if (when === "async" && owned) return [];
  const [{ subscribed, fires }] = await tx<[{ subscribed: boolean; fires: boolean }]>`
    select ${isSubscribed(tx)} as subscribed,
      (select bool_or(t.tgrelid = c.oid) and bool_and(t.tgenabled = 'A') from pg_trigger t join pg_proc p on p.oid = t.tgfoid
       where p.proname = ${functionName(name)}::name) is true as fires
    from pg_class c where c.oid = ${tableId}::oid`;
  if (when === "async" ? fires : !subscribed) return [];
  const why =
    when === "async"
      ? `this role does not own the table. Install the rule first. ${replicationAdvice(name, table)}`
      : "a sync rule runs only for box.write and POST /records.";
  const message = `Rows that reach ${table} by logical replication cannot fire rule "${name}": ${why}`;
  return [{ level: subscribed ? "warning" : "ok", area: "rules", message }];
}

async function problemOf(tx: Queryable, checked: CheckedRule): Promise<string | undefined> {
  const { definition: rule, tableId } = checked;
  if (rule.when === "async") return undefined;
  // A write that has sync rules is made by a worker, with the engine's role.
  const lacking = await tx<{ name: string }[]>`
    select upper(name) as name from unnest(${["select", ...rule.on]}::text[]) as name
    where not case name when 'delete' then has_table_privilege(${tableId}::oid, name)
                        else has_any_column_privilege(${tableId}::oid, name) end`;
  const names = lacking.map(({ name }) => name).join(", ");
  return names
    ? `Rule "${rule.name}" cannot write. This role needs the privilege ${names} on ${rule.table}.`
    : undefined;
}

/** Each rule by itself, so that all their faults show in one run. */
async function checkRules(sql: Sql, rules: readonly RuleDefinition[]): Promise<Remark[]> {
  const problems: string[] = [];
  const replication: Remark[] = [];
  for (const rule of rules) {
    const problem = await transaction(sql, async (tx) => {
      const checked = await checkRule(tx, rule);
      replication.push(...(await checkReplication(tx, checked)));
      return problemOf(tx, checked);
    }).catch((error: unknown) => {
      if (isSignalboxError(error)) return messageOf(error);
      throw error;
    });
    if (problem) problems.push(problem);
  }
  const ok = rules.length
    ? `The tables, columns and conditions of ${counted(rules.length, "rule")} are valid`
    : undefined;
  return [...remarksOn("rules", { problems, ok }), ...replication];
}

export const checks: Checks = {
  count: ({ rules }) => counted(rules.length, "rule"),
  configOnDatabase: (sql, { rules }) => checkRules(sql, rules),
};
