import type { Queryable, Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { stopJobs } from "../../../engine/store";
import { SignalboxError } from "../../../model/errors";
import { confirmedIn } from "../../../server/plans/id-set";
import type { RuleRemoved } from "../model/api";
import { removalReceipt } from "../model/effects";
import { isRemovable, readRuleProblems } from "../rule-problems";
import { lockRule } from "../stored-rule";
import { functionName } from "../triggers/names";
import { changeTriggers } from "../triggers/trigger-ddl";
import { switchRuleOff } from "./deactivate-rule";
import type { RuleRows } from "./rule-impact";

interface Removal {
  confirmed?: RuleRows;
  /** Runs in the same transaction. */
  record?: (tx: Queryable, done: RuleRemoved) => Promise<void>;
}

/**
 * Drops a flagged rule with its trigger. Its jobs go on, but for held ones, which nothing could release any more. If it
 * holds some that were not confirmed, it is only switched off.
 */
export function removeRule(
  sql: Sql,
  name: string,
  actor: string,
  { confirmed, record }: Removal = {},
): Promise<RuleRemoved> {
  return changeTriggers(sql, { patienceMs: 10_000 }, async (tx, about) => {
    const { definition } = await lockRule(tx, name);
    about(name, definition.table);
    if (!isRemovable((await readRuleProblems(tx, [name])).get(name) ?? [])) {
      const remedy = "Deactivate it, or take it out of the config and deploy first.";
      throw new SignalboxError("conflict", `A live node declares the rule "${name}". ${remedy}`);
    }
    const held = tx`select id from signalbox.job where rule = ${name} and held`;
    const cancelHeld = async (): Promise<number> => {
      const jobs = await tx<{ id: string }[]>`${held} and ${confirmedIn(tx, confirmed?.waiting)}`;
      const ids = jobs.map((job) => job.id);
      return (await stopJobs(tx, ids, "cancel", actor)).ended.length;
    };
    // The backlog goes before the table is locked, and what was written meanwhile after.
    const backlog = await cancelHeld();
    await tx`savepoint with_trigger`;
    await tx.unsafe(`drop function if exists signalbox.${functionName(name)}() cascade`);
    const cancelled = backlog + (confirmed ? 0 : await cancelHeld());
    const [{ later }] = await tx<[{ later: number }]>`select count(*)::int as later from (${held}) jobs`;
    if (later > 0) {
      await tx`rollback to savepoint with_trigger`;
      await switchRuleOff(tx, name, { kill: false, purge: false, hold: false }, actor);
    } else {
      await tx`delete from signalbox.rule_error where rule = ${name}`;
      await tx`delete from signalbox.rule where name = ${name}`;
    }
    const counts = { name, removed: later === 0, cancelled, later };
    const done = { ...counts, message: removalReceipt(counts) };
    await record?.(tx, done);
    await notify(tx, "changes");
    return done;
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
