import type { Sql } from "../../../../db/connection";
import type { Service } from "../../../runtime/service";
import { writeAudit } from "../../../server/audit/write-audit";
import { applyRemedy } from "../../findings";
import { runGuards, type GuardActions } from "../guards";
import { startAlertSender, type SenderOptions } from "../sender";

function guardActions(sql: Sql): GuardActions {
  return {
    apply: async ({ id }, remedyId, actor) =>
      (await applyRemedy(sql, { findingId: id, remedyId, actor })).message,
    auditFailure: (actor, { id }, detail) =>
      writeAudit(sql, { actor, action: "guard.fail", target: id, detail }),
  };
}

/** Alerts, the heartbeat and guards, for a node or a console. */
export function startAlerts(options: Omit<SenderOptions, "runGuards">): Service {
  const { sql } = options;
  return startAlertSender({
    ...options,
    runGuards: ({ guards }) => runGuards(sql, guards, guardActions(sql)),
  });
}
