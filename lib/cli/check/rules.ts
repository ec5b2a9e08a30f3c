import { transaction, type Queryable, type Sql } from "../../../db/connection";
import type { RuleDefinition } from "../../model/config-rules";
import { isSignalboxError, messageOf } from "../../model/errors";
import { checkRule } from "../../rules/resolve-rule";
import { counted } from "../print";
import { remarksOn, type Remark } from "./remark";

async function problemOf(tx: Queryable, rule: RuleDefinition): Promise<string | undefined> {
  const { definition, tableId } = await checkRule(tx, rule);
  if (rule.when === "async") return undefined;
  // A write that has sync rules is made by a worker, with the engine's role.
  const lacking = await tx<{ name: string }[]>`
    select upper(name) as name from unnest(${["select", ...rule.on]}::text[]) as name
    where not case name when 'delete' then has_table_privilege(${tableId}::oid, name)
                        else has_any_column_privilege(${tableId}::oid, name) end`;
  const names = lacking.map(({ name }) => name).join(", ");
  return names
    ? `Rule "${rule.name}" cannot write. This role needs the privilege ${names} on ${definition.table}.`
    : undefined;
}

/** Each rule by itself, so that all their faults show in one run. */
export async function checkRules(sql: Sql, rules: readonly RuleDefinition[]): Promise<Remark[]> {
  const problems: string[] = [];
  for (const rule of rules) {
    const problem = await transaction(sql, (tx) => problemOf(tx, rule)).catch((error: unknown) => {
      if (isSignalboxError(error)) return messageOf(error);
      throw error;
    });
    if (problem) problems.push(problem);
  }
  const ok = rules.length
    ? `The tables, columns and conditions of ${counted(rules.length, "rule")} are valid`
    : undefined;
  return remarksOn("rules", { problems, ok });
}
