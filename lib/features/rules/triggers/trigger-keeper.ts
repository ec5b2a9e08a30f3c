import type { Sql } from "../../../../db/connection";
import { isUnreachable } from "../../../../db/faults";
import { messageOf } from "../../../model/errors";
import { monotonic } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import { readRuleNames } from "../stored-rule";
import { dropRetiredTriggers, isRepairable } from "./install-trigger";
import { restoreTrigger } from "./repair-rule";
import { isGapOutdated, isMissingWrites, recordGaps, recordObstacle } from "./rule-gaps";
import { changeTriggers } from "./trigger-ddl";
import { faultOf, readTriggerHealth, type TriggerHealth } from "./trigger-health";

// A try that finds its table in use holds up the table's writers for a moment, so tries are spaced.
const URGENT_RETRY_MS = 2000;
const RETRY_MS = 60_000;
const AT_ONCE = { patienceMs: 0 };

/** A rule that has left the config is not put back. A healthy trigger may still have to learn of replicated rows. */
function needsRestoring(health: TriggerHealth): boolean {
  if (!health.declared) return false;
  return faultOf(health)
    ? isRepairable(health)
    : health.installed && health.owned && !health.firesOnReplicated;
}

/** Notices triggers that have gone or are disabled, and puts them back. Any number of nodes may run one. */
export class TriggerKeeper {
  private healthyAt = new Map<string, Date | undefined>();
  private readonly failedAt = new Map<string, number>();
  private dropAt = 0;

  constructor(
    private readonly sql: Sql,
    private readonly log: Pick<Log, "warn">,
  ) {}

  async pass(): Promise<void> {
    const names = await readRuleNames(this.sql);
    const rules = names.length ? await readTriggerHealth(this.sql, names) : [];
    this.healthyAt = new Map(
      rules.map((rule) => [rule.name, isMissingWrites(rule) ? this.healthyAt.get(rule.name) : rule.readAt]),
    );
    for (const rule of rules) {
      // Committed apart, so that the gap is on record even if the trigger cannot be put back.
      if (isGapOutdated(rule)) {
        const healthyAt = this.healthyAt.get(rule.name);
        await changeTriggers(this.sql, AT_ONCE, (tx) => recordGaps(tx, [rule.name], healthyAt));
      }
      const restMs = faultOf(rule) ? URGENT_RETRY_MS : RETRY_MS;
      const resting = monotonic() < (this.failedAt.get(rule.name) ?? -Infinity) + restMs;
      if (needsRestoring(rule) && !resting) await this.restore(rule);
    }
    if (monotonic() >= this.dropAt && !(await dropRetiredTriggers(this.sql))) {
      this.dropAt = monotonic() + RETRY_MS;
    }
  }

  private async restore({ name, definition: { table } }: TriggerHealth): Promise<void> {
    try {
      const hadGap = await changeTriggers(this.sql, AT_ONCE, async (tx, about) => {
        about(name, table);
        // Another node may have come first, or a deploy may have changed the rule.
        const [rule] = await recordGaps(tx, [name], this.healthyAt.get(name));
        if (!rule || !needsRestoring(rule)) return false;
        await restoreTrigger(tx, rule);
        return rule.openGap !== null;
      });
      this.failedAt.delete(name);
      const missed = `Writes to ${table} meanwhile did not fire it.`;
      if (hadGap) this.log.warn(`Put the trigger of rule "${name}" back. ${missed}`);
    } catch (error) {
      if (isUnreachable(error)) throw error;
      this.failedAt.set(name, monotonic());
      await recordObstacle(this.sql, name, messageOf(error));
    }
  }
}
