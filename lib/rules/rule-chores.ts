import type { Sql } from "../../db/connection";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { rulesWithStrays, sweepStrays } from "./sweep-rule";

const ERRORS_KEPT = 20;

export async function reconcileRules(sql: Sql): Promise<void> {
  for (const name of await rulesWithStrays(sql)) await sweepStrays(sql, name);
}

/** Done here and not where errors are reported, since a delete could make one writer wait for another. */
export async function trimRuleErrors(sql: Sql): Promise<void> {
  await sql`
    delete from signalbox.rule_error where ctid in (
      select ctid from (
        select ctid, row_number() over (partition by rule order by at desc) as place from signalbox.rule_error
      ) ranked where place > ${ERRORS_KEPT}::integer)`;
}

/** Every node runs these. */
export function startRuleChores(sql: Sql, log: Log): Service {
  const loops = [
    startLoop({ name: "apply the rules' switches", intervalMs: 1000, log, pass: () => reconcileRules(sql) }),
    startLoop({ name: "trim the rules' errors", intervalMs: 600_000, log, pass: () => trimRuleErrors(sql) }),
  ];
  return {
    async stop(): Promise<void> {
      await Promise.all(loops.map((loop) => loop.stop()));
    },
  };
}
