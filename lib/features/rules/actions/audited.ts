import { transaction, type Queryable } from "../../../../db/connection";
import { amendAudit, latestAuditId } from "../../../server/audit/amend-audit";
import { sizeOf } from "../../../server/plans/id-set";
import type { Call } from "../../../server/route";
import type { ActivateRule, DeactivateRule, RuleActivated, RuleDeactivated, RuleRemoved } from "../model/api";
import { lockRule, readRule } from "../stored-rule";
import { activateRule } from "./activate-rule";
import { clearRuleJobs, switchRuleOff } from "./deactivate-rule";
import { removeRule } from "./remove-rule";
import { countRuleJobs, type RuleRows } from "./rule-impact";

// A rule's actions with their audit rows, whether a route or a remedy takes them.

type Actor = Pick<Call, "sql" | "actor" | "audit">;

export async function deactivate(
  { sql, actor, audit }: Actor,
  name: string,
  options: DeactivateRule,
  confirmed?: RuleRows,
): Promise<RuleDeactivated> {
  const action = "rule.deactivate";
  const { deactivation, auditId } = await transaction(sql, async (tx) => {
    const { state } = await lockRule(tx, name);
    const counts = confirmed
      ? { running: sizeOf(confirmed.running), waiting: sizeOf(confirmed.waiting) }
      : await countRuleJobs(tx, name);
    const deactivation = await switchRuleOff(tx, name, options, actor, confirmed);
    await audit(tx, {
      action,
      target: name,
      detail: { ...options, ...counts },
      before: { state },
      after: { state: options.hold ? "held" : "inactive" },
    });
    return { deactivation, auditId: await latestAuditId(tx, action, name) };
  });
  const done = await clearRuleJobs(sql, deactivation);
  const { message, killed, cancelled, held } = done;
  await amendAudit(sql, auditId, { message, killed, cancelled, held });
  return done;
}

export function activate(
  { sql, actor, audit }: Omit<Actor, "sql"> & { sql: Queryable },
  name: string,
  options: ActivateRule,
  confirmed?: RuleRows,
): Promise<RuleActivated> {
  return transaction(sql, async (tx) => {
    const { state } = await lockRule(tx, name);
    const done = await activateRule(tx, name, options, actor, confirmed);
    const { message, released, rerun } = done;
    await audit(tx, {
      action: "rule.activate",
      target: name,
      detail: { message, released, rerun },
      before: { state },
      after: { state: done.state },
    });
    return done;
  });
}

export async function remove(
  { sql, actor, audit }: Actor,
  name: string,
  confirmed?: RuleRows,
): Promise<RuleRemoved> {
  const { state, definition } = await readRule(sql, name);
  return removeRule(sql, name, actor, {
    confirmed,
    record: (tx, { message, removed, cancelled }) =>
      audit(tx, {
        target: name,
        detail: { message, cancelled },
        ...(removed
          ? { action: "rule.remove", before: { state, table: definition.table, task: definition.task } }
          : { action: "rule.deactivate", before: { state }, after: { state: "inactive" } }),
      }),
  });
}
