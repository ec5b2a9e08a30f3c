import type { Queryable, Sql } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { Audit } from "../../../server/route";
import { readRule } from "../stored-rule";
import { installFunction, installTrigger } from "./install-trigger";
import { resolveRule } from "./resolve-rule";
import { recordGaps } from "./rule-gaps";
import { changeTriggers } from "./trigger-ddl";
import { faultOf, type TriggerHealth } from "./trigger-health";

/** Makes a rule's trigger afresh, as last published, and ends its gap. Call it under `changeTriggers`. */
export async function restoreTrigger(tx: Queryable, { name, definition }: TriggerHealth): Promise<void> {
  // A payload that lacks a selected column is better than no job.
  const rule = await resolveRule(tx, definition, { maySelectMissing: true });
  await installFunction(tx, rule);
  await installTrigger(tx, rule, true);
  await recordGaps(tx, [name]);
}

/** What an operator asks for: the trigger is put back if need be, and its gaps are no longer reported. */
export function repairRule(sql: Sql, name: string, audit: Audit): Promise<void> {
  return changeTriggers(sql, { patienceMs: 10_000 }, async (tx, about) => {
    about(name, (await readRule(tx, name)).definition.table);
    const [health] = await recordGaps(tx, [name]);
    if (health && faultOf(health)) await restoreTrigger(tx, health);
    await tx`delete from signalbox.rule_gap where rule = ${name} and ended_at is not null`;
    await audit(tx, { action: "rule.repair", target: name });
    await notify(tx, "changes");
  });
}
