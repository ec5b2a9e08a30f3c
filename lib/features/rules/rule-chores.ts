import { transaction, type Sql } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { rule } from "../../../db/schema/rules";
import type { Log } from "../../runtime/logger";
import { startLoop } from "../../runtime/loop";
import type { Service } from "../../runtime/service";
import { releaseJobs, sweepStrays } from "./actions/sweep-rule";
import { lockRule } from "./stored-rule";
import { trimGaps } from "./triggers/rule-gaps";
import { TriggerKeeper } from "./triggers/trigger-keeper";

const ERRORS_KEPT = 20;

/** Mends what races with a switch leave behind. It is safe to run on any number of nodes at once. */
export async function reconcileRules(sql: Sql): Promise<void> {
  const rules = await orm(sql).select().from(rule);
  for (const stored of rules) await sweepStrays(sql, stored);

  const active = rules.filter(({ state }) => state === "active").map(({ name }) => name);
  if (!active.length) return;
  const stillHeld = await sql<{ name: string }[]>`
    select distinct rule as name from signalbox.job where rule = any (${active}::text[]) and held`;
  for (const { name } of stillHeld) {
    await transaction(sql, async (tx) => {
      if ((await lockRule(tx, name)).state === "active") await releaseJobs(tx, name);
    });
  }
}

/** Done here and not where errors are reported, since a delete could make one writer wait for another. */
export async function trimRuleErrors(sql: Sql): Promise<void> {
  await sql`
    delete from signalbox.rule_error where ctid in (
      select ctid from (
        select ctid, row_number() over (partition by rule order by at desc) as place from signalbox.rule_error
      ) ranked where place > ${ERRORS_KEPT}::integer)`;
}

/** Those that offer no rerun serve only a deactivation's receipt, which is written within seconds. */
async function trimRuleStops(sql: Sql): Promise<void> {
  await sql`delete from signalbox.rule_stop where not offered and at < now() - interval '10 minutes'`;
}

/** Every node runs these. */
export function startRuleChores(sql: Sql, log: Log): Service {
  const keeper = new TriggerKeeper(sql, log);
  const loops = [
    startLoop({
      name: "keep the rules' triggers in place",
      intervalMs: 1000,
      log,
      pass: () => keeper.pass(),
    }),
    startLoop({ name: "trim the rules' gaps", intervalMs: 600_000, log, pass: () => trimGaps(sql) }),
    startLoop({ name: "apply the rules' switches", intervalMs: 1000, log, pass: () => reconcileRules(sql) }),
    startLoop({ name: "trim the rules' errors", intervalMs: 600_000, log, pass: () => trimRuleErrors(sql) }),
    startLoop({ name: "trim the rules' stops", intervalMs: 600_000, log, pass: () => trimRuleStops(sql) }),
  ];
  return {
    async stop(): Promise<void> {
      await Promise.all(loops.map((loop) => loop.stop()));
    },
  };
}
