import type { Queryable, Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { RuleDefinition } from "../model/config";
import {
  dropRetiredTriggers,
  dropTrigger,
  installFunction,
  installTrigger,
  isRepairable,
} from "./install-trigger";
import { resolveRule, type ResolvedRule } from "./resolve-rule";
import { recordGaps } from "./rule-gaps";
import { changeTriggers, type DdlOptions } from "./trigger-ddl";

/** Leaves the switch alone. Errors of an earlier definition say nothing about this one, so they go. */
async function storeDefinition(tx: Queryable, definition: RuleDefinition): Promise<void> {
  const json = JSON.stringify(definition);
  // Looking first keeps a start with no change from waiting on a rule that is being switched.
  const same = await tx`
    select from signalbox.rule where name = ${definition.name} and definition = ${json}::text::jsonb`;
  if (same.length) return;
  await tx`
    insert into signalbox.rule (name, definition) values (${definition.name}, ${json}::text::jsonb)
    on conflict (name) do update set definition = excluded.definition`;
  await tx`delete from signalbox.rule_error where rule = ${definition.name}`;
  await notify(tx, "changes");
}

/**
 * Brings the triggers of these rules up to date, all or none. It runs DDL only where something has changed,
 * and removes no rule: the caller may be the older node in a deploy.
 */
export async function installRules(
  sql: Sql,
  rules: readonly RuleDefinition[],
  options: Partial<DdlOptions> = {},
): Promise<void> {
  if (!rules.length) return;
  const names = rules.map(({ name }) => name);
  await changeTriggers(sql, { patienceMs: 120_000, ...options }, async (tx, about) => {
    const resolved: ResolvedRule[] = [];
    for (const rule of rules) {
      about(rule.name, rule.table);
      resolved.push(await resolveRule(tx, rule));
    }
    // A table may have been replaced while no node ran.
    const broken = (await recordGaps(tx, names)).filter(isRepairable).map(({ name }) => name);
    for (const rule of resolved) {
      about(rule.definition.name, rule.definition.table);
      await storeDefinition(tx, rule.definition);
      if (rule.definition.when === "async") await installFunction(tx, rule);
    }
    // Last, since from here to the commit the tables' writers wait.
    for (const rule of resolved) {
      const { name, table, when } = rule.definition;
      about(name, table);
      // A sync rule has no trigger, but may have been an async one.
      await (when === "async" ? installTrigger(tx, rule, broken.includes(name)) : dropTrigger(tx, name));
    }
    await recordGaps(tx, names);
  });
  await dropRetiredTriggers(sql);
}
