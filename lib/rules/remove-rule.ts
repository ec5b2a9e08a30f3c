import type { Queryable, Sql } from "../../db/connection";
import { notify } from "../../db/notifications";
import { stopJobs } from "../jobs/stop-jobs";
import type { RuleRemoved } from "../model/api/rules";
import { SignalboxError } from "../model/errors";
import { lockRule } from "./stored-rule";
import { functionName } from "./names";
import { isRemovable, readRuleProblems } from "./rule-problems";
import { changeTriggers } from "./trigger-ddl";

/**
 * Drops a flagged rule with its trigger. Its jobs go on, but for held ones, which nothing could release any more.
 * `record` runs in the same transaction.
 */
export function removeRule(
  sql: Sql,
  name: string,
  actor: string,
  record?: (tx: Queryable, removed: RuleRemoved) => Promise<void>,
): Promise<RuleRemoved> {
  return changeTriggers(sql, { patienceMs: 10_000 }, async (tx, about) => {
    const { definition } = await lockRule(tx, name);
    about(name, definition.table);
    if (!isRemovable((await readRuleProblems(tx, [name])).get(name) ?? [])) {
      const remedy = "Deactivate it, or take it out of the config and deploy first.";
      throw new SignalboxError("conflict", `A live node declares the rule "${name}". ${remedy}`);
    }
    const cancelHeld = async (): Promise<number> => {
      const held = await tx<{ id: string }[]>`select id from signalbox.job where rule = ${name} and held`;
      const ids = held.map((job) => job.id);
      return (await stopJobs(tx, ids, "cancel", actor)).ended.length;
    };
    // The backlog goes before the table is locked, and what was written meanwhile after.
    const backlog = await cancelHeld();
    await tx.unsafe(`drop function if exists signalbox.${functionName(name)}() cascade`);
    const removed = { name, cancelled: backlog + (await cancelHeld()) };
    await tx`delete from signalbox.rule_error where rule = ${name}`;
    await tx`delete from signalbox.rule where name = ${name}`;
    await record?.(tx, removed);
    await notify(tx, "changes");
    return removed;
  });
}

export interface Pruned {
  removed: string[];
  /** Not in the config, but a live node declares them. */
  kept: string[];
}

/** `migrate --prune`: removes the rules that neither the config in hand nor any live node declares. */
export async function pruneRules(sql: Sql, declared: readonly string[], actor: string): Promise<Pruned> {
  const rows = await sql<{ name: string }[]>`
    select name from signalbox.rule where name <> all (${declared}::text[]) order by name`;
  const names = rows.map((row) => row.name);
  const problems = await readRuleProblems(sql, names);
  const removed = names.filter((name) => isRemovable(problems.get(name) ?? []));
  for (const name of removed) await removeRule(sql, name, actor);
  return { removed, kept: names.filter((name) => !removed.includes(name)) };
}
