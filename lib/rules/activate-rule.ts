import { transaction, type Queryable } from "../../db/connection";
import { notify } from "../../db/notifications";
import { rerunJobs } from "../jobs/rerun-jobs";
import type { ActivateRule, RuleActivated } from "../model/api/rules";
import { LIMITS } from "../model/limits";
import { lockRule } from "./stored-rule";
import { stoppedJobs } from "./rule-impact";
import { releaseJobs } from "./sweep-rule";

async function rerunStopped(tx: Queryable, name: string): Promise<number> {
  const jobs = await tx<{ id: string }[]>`select id from (${stoppedJobs(tx, name)}) stopped order by id`;
  let count = 0;
  for (let start = 0; start < jobs.length; start += LIMITS.batchJobs) {
    const ids = jobs.slice(start, start + LIMITS.batchJobs).map((job) => job.id);
    const reruns = await rerunJobs(tx, ids, { once: true });
    count += [...reruns.values()].filter((rerun) => rerun.created).length;
  }
  return count;
}

/** Switches a rule on and releases its held jobs. A second call finds nothing left to rerun. */
export function activateRule(
  sql: Queryable,
  name: string,
  options: ActivateRule,
  actor: string,
): Promise<RuleActivated> {
  return transaction(sql, async (tx) => {
    await lockRule(tx, name);
    await tx`
      update signalbox.rule set state = 'active', kill = false, purge = false, changed_by = ${actor}, changed_at = now()
      where name = ${name} and state <> 'active'`;
    const rerun = options.rerun ? await rerunStopped(tx, name) : 0;
    const released = await releaseJobs(tx, name);
    await tx`delete from signalbox.rule_stop where rule = ${name}`;
    await notify(tx, "changes");
    return { name, state: "active", active: true, released, rerun };
  });
}
