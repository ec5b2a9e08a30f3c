import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import type { ActivateRule, RuleActivated } from "../model/api";
import { activationReceipt } from "../model/effects";
import { lockRule } from "../stored-rule";
import { rerunStopped } from "./rerun-stopped";
import { countStopped, type ActionOptions } from "./rule-impact";
import { releaseJobs } from "./sweep-rule";

/** Switches a rule on and releases all its held jobs. A second call finds nothing left to rerun. */
export function activateRule(
  sql: Queryable,
  name: string,
  options: ActivateRule,
  actor: string,
  { confirmed, audit }: ActionOptions = {},
): Promise<RuleActivated> {
  return transaction(sql, async (tx) => {
    const { state } = await lockRule(tx, name);
    await tx`
      update signalbox.rule set state = 'active', kill = false, purge = false, changed_by = ${actor}, changed_at = now()
      where name = ${name} and state <> 'active'`;
    const stopped = await countStopped(tx, name);
    const reruns = options.rerun
      ? await rerunStopped(tx, name, confirmed?.stopped)
      : { rerun: 0, resumed: 0 };
    const released = await releaseJobs(tx, name);
    await tx`update signalbox.rule_stop set offered = false where rule = ${name} and offered`;
    await tx`delete from signalbox.rule_plan where rule = ${name}`;
    await notify(tx, "changes");
    const left = Math.max(0, stopped - reruns.rerun);
    const done = { name, state: "active", active: true, released, ...reruns, left } as const;
    const message = activationReceipt(done);
    const change = { before: { state }, after: { state: done.state } };
    const detail = { message, released, rerun: reruns.rerun };
    await audit?.(tx, { action: "rule.activate", target: name, detail, ...change });
    return { ...done, message };
  });
}
