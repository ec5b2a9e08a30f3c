import { transaction, type Sql } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import type { Chore, ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import { countJobsBy, mergeKeyedWrites } from "../../engine/store";
import { createLog } from "../../runtime/logger";
import { startLoop } from "../../runtime/loop";
import { releaseJobs, sweepLateJobs } from "./actions/sweep-rule";
import { lockRule } from "./stored-rule";
import { installRules } from "./triggers/install-rules";
import { TriggerKeeper } from "./triggers/trigger-keeper";

const ERRORS_KEPT = 20;

/** Mends what races with a switch leave behind. It is safe to run on any number of nodes at once. */
export async function reconcileRules(sql: Sql): Promise<void> {
  const rules = await orm(sql).select().from(rule);
  for (const stored of rules) await sweepLateJobs(sql, stored);

  const active = rules.filter(({ state }) => state === "active").map(({ name }) => name);
  if (!active.length) return;
  const stillHeld = await countJobsBy(sql, { state: "live", rule: active, held: true }, ["rule"]);
  for (const name of stillHeld.flatMap((jobs) => jobs.rule ?? [])) {
    await transaction(sql, async (tx) => {
      if ((await lockRule(tx, name)).state === "active") await releaseJobs(tx, name);
    });
  }
}

/** Errors are trimmed here and not where they are reported, since a delete could make one writer wait for another. */
export async function trimRuleRecords(sql: Sql): Promise<void> {
  await sql`
    delete from signalbox.rule_error where ctid in (
      select ctid from (
        select ctid, row_number() over (partition by rule order by at desc) as place from signalbox.rule_error
      ) ranked where place > ${ERRORS_KEPT}::integer)`;
  // Stops that offer no rerun serve only a deactivation's receipt, which is written within seconds.
  await sql`delete from signalbox.rule_stop where not offered and at < now() - interval '10 minutes'`;
  await sql`delete from signalbox.rule_gap where ended_at < now() - interval '1 day'`;
}

function keepTriggers({ sql, log }: ChoreContext): RunningChore {
  const keeper = new TriggerKeeper(sql, log);
  const pass = (): Promise<void> => keeper.pass();
  return startLoop({ name: "keep the rules' triggers in place", intervalMs: 1000, log, pass });
}

function every(intervalMs: number, name: string, pass: (sql: Sql) => Promise<number | void>): Chore {
  return { start: ({ sql, log }) => startLoop({ name, intervalMs, log, pass: () => pass(sql) }) };
}

export const node: NodePart = {
  async publish(sql, { rules }, signal): Promise<void> {
    const onWait = (reason: string): void => createLog("rules").warn(`${reason}. Trying again.`);
    await installRules(sql, rules, { signal, onWait });
  },
  declares: ({ rules }) => ({ rules: rules.map(({ name }) => name) }),
  chores: [
    { start: keepTriggers },
    every(1000, "apply the rules' switches", reconcileRules),
    every(1000, "make the jobs of keyed writes", async (sql) =>
      (await mergeKeyedWrites(sql, 500)) ? 0 : undefined,
    ),
    every(600_000, "trim the rules' errors, stops and gaps", trimRuleRecords),
  ],
};
