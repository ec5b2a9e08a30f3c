import type { Sql } from "../../../../db/connection";
import type { Feature } from "../../../runtime/feature";
import type { Service } from "../../../runtime/service";
import { writeAudit } from "../../../server/audit/write-audit";
import { applyRemedy } from "../../findings";
import { runGuards, type GuardActions } from "../guards";
import { startAlertSender, type SenderOptions } from "../sender";

function guardActions(sql: Sql, features: readonly Feature[]): GuardActions {
  return {
    apply: async ({ id }, remedyId, actor) =>
      (await applyRemedy({ sql, features, actor }, { findingId: id, remedyId })).message,
    auditFailure: (actor, { id }, detail) =>
      writeAudit(sql, { actor, action: "guard.fail", target: id, detail }),
  };
}

/** Alerts, the heartbeat and guards, for a node or a console. */
export function startAlerts(
  options: Omit<SenderOptions, "runGuards"> & { features: readonly Feature[] },
): Service {
  const { sql, features } = options;
  return startAlertSender({
    ...options,
    runGuards: ({ guards }) => runGuards(sql, guards, guardActions(sql, features)),
  });
}
