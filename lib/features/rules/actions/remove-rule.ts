import type { Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { countJobs, readJobs, stopJobs } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { confirmedIn } from "../../../server/plans/id-set";
import type { RuleRemoved } from "../model/api";
import { removalReceipt } from "../model/effects";
import { isRemovable, readRuleProblems } from "../rule-problems";
import { lockRule, readRuleNames } from "../stored-rule";
import { dropTrigger } from "../triggers/install-trigger";
import { changeTriggers } from "../triggers/trigger-ddl";
import { switchRuleOff } from "./deactivate-rule";
import type { ActionOptions } from "./rule-impact";

/**
 * Drops a flagged rule with its trigger. Its jobs go on, but for held ones, which nothing could release any more. If it
 * holds some that were not confirmed, it is only switched off.
 */
export function removeRule(
  sql: Sql,
  name: string,
  actor: string,
  { confirmed, audit }: ActionOptions = {},
): Promise<RuleRemoved> {
  return changeTriggers(sql, { patienceMs: 10_000 }, async (tx, about) => {
    const { state, definition } = await lockRule(tx, name);
    about(name, definition.table);
    if (!isRemovable((await readRuleProblems(tx, [name])).get(name) ?? [])) {
      const remedy = "Deactivate it, or take it out of the config and deploy first.";
      throw new SignalboxError("conflict", `A live node declares the rule "${name}". ${remedy}`);
    }
    const held = { state: "live", rule: name, held: true } as const;
    const cancelHeld = async (): Promise<number> => {
      const jobs = await readJobs(tx, { ...held, where: confirmedIn(tx, confirmed?.waiting) }, ["id"]);
      const ids = jobs.map((job) => job.id);
      return (await stopJobs(tx, ids, "cancel", actor)).ended.length;
    };
    // The backlog goes before the table is locked, and what was written meanwhile after.
    const backlog = await cancelHeld();
    await tx`savepoint with_trigger`;
    await dropTrigger(tx, name);
    const cancelled = backlog + (confirmed ? 0 : await cancelHeld());
    const later = await countJobs(tx, held);
    if (later > 0) {
      await tx`rollback to savepoint with_trigger`;
      await switchRuleOff(tx, name, { kill: false, purge: false, hold: false }, actor);
    } else {
      await tx`delete from signalbox.rule_error where rule = ${name}`;
      await tx`delete from signalbox.rule where name = ${name}`;
    }
    const counts = { name, removed: later === 0, cancelled, later };
    const message = removalReceipt(counts);
    const change = counts.removed
      ? { action: "rule.remove", before: { state, table: definition.table, task: definition.task } }
      : { action: "rule.deactivate", before: { state }, after: { state: "inactive" } };
    await audit?.(tx, { target: name, detail: { message, cancelled }, ...change });
    await notify(tx, "changes");
    return { ...counts, message };
  });
}

/**
 * `migrate --prune`: removes the rules that neither the config in hand nor any live node declares. Those that only a
 * live node declares are `kept`.
 */
export async function pruneRules(
  sql: Sql,
  declared: readonly string[],
  actor: string,
): Promise<Record<"removed" | "kept", string[]>> {
  const names = (await readRuleNames(sql)).filter((name) => !declared.includes(name));
  const problems = await readRuleProblems(sql, names);
  const removed = names.filter((name) => isRemovable(problems.get(name) ?? []));
  for (const name of removed) await removeRule(sql, name, actor);
  return { removed, kept: names.filter((name) => !removed.includes(name)) };
}
