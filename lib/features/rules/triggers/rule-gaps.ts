import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { faultOf, readTriggerHealth, type TriggerHealth } from "./trigger-health";

// A gap is a time in which writes did not fire a rule. It is stored, since the trigger is mostly back before
// anyone has looked.

/** A rule that is off misses nothing, and nor does one whose table is not there to be written to. */
export function isMissingWrites(health: TriggerHealth): boolean {
  return faultOf(health) !== undefined && health.tableExists && health.state !== "inactive";
}

export function isGapOutdated(health: TriggerHealth): boolean {
  if (health.openGap === null) return isMissingWrites(health);
  const fault = faultOf(health);
  // A trigger that is back for all but replicated rows ends one gap, and begins another.
  return fault === undefined || (fault === "replication-skipped" && health.openGap !== fault);
}

/**
 * Opens and ends gaps by how these rules stand now, which it returns. `healthyAt` is when they were last seen
 * to miss nothing. Call it under `changeTriggers`.
 */
export async function recordGaps(
  tx: Queryable,
  names: readonly string[],
  healthyAt: Date | null = null,
): Promise<TriggerHealth[]> {
  const rules = await readTriggerHealth(tx, names);
  for (const health of rules.filter(isGapOutdated)) {
    if (health.openGap) {
      await tx`
        update signalbox.rule_gap set ended_at = clock_timestamp(), obstacle = null
        where rule = ${health.name} and ended_at is null`;
    } else {
      await tx`
        insert into signalbox.rule_gap (rule, cause, since) values (${health.name}, ${faultOf(health)!}, ${healthyAt})`;
    }
    await notify(tx, "changes");
  }
  return rules;
}

/** Keeps why the trigger could not be put back, for the finding to say. */
export async function recordObstacle(sql: Queryable, name: string, obstacle: string): Promise<void> {
  const { count } = await sql`
    update signalbox.rule_gap set obstacle = ${obstacle}
    where rule = ${name} and ended_at is null and obstacle is distinct from ${obstacle}`;
  if (count) await notify(sql, "changes");
}
