import type { Sql } from "../../../db/connection";
import { remarksOn, type Checks, type Remark } from "../../cli/toolkit/checks";
import type { ConfigData } from "../../model/config/config";
import { messageOf } from "../../model/errors";
import { isRecord } from "../../model/is-record";
import { counted } from "../../model/text/words";
import { PREVIEWS, SAVED_REPORTS } from "./model/config";
import { NO_SETTING, ROLE_SQL, savedReportsOff, SETTING } from "./model/role";
import { paramsNamedIn } from "./model/statement";
import { checkRole } from "./role/inspect-role";
import { byExample } from "./run/bind";
import { declareCursor } from "./run/cursor";
import { holdTransaction } from "./run/hold-transaction";
import { freeName, readShadowed } from "./saved/make-way";

const MAKE_ROLE = `Give them a role that can read only what reports need: ${ROLE_SQL.join(" ")}`;

/** Has the server plan each of the config's reports, which runs none. */
async function checkSql(sql: Sql, { reports }: ConfigData): Promise<Remark[]> {
  const problems: string[] = [];
  for (const { name, sql: text, paramNames, payloadSchema } of reports) {
    const named = paramsNamedIn(text, paramNames);
    const fields = isRecord(payloadSchema?.properties) ? payloadSchema.properties : {};
    const { tx, rollBack } = await holdTransaction(sql);
    await tx`set local lock_timeout = '5s'`;
    await declareCursor(
      { tx, close: rollBack },
      { sql: text, names: named, bindings: byExample(fields) },
      "UTC",
    )
      .catch((error: unknown) => problems.push(`The report "${name}" cannot run: ${messageOf(error)}`))
      .finally(rollBack);
  }
  const ok =
    reports.length > 0 ? `The SQL of ${counted(reports.length, "report")} fits the database` : undefined;
  return remarksOn("reports", { problems, ok });
}

/** The database may not have been migrated yet. */
async function countSaved(sql: Sql): Promise<number> {
  const counting = sql<{ count: number }[]>`select count(*)::integer from signalbox.saved_report`;
  return (await counting.catch(() => []))[0]?.count ?? 0;
}

async function checkSaved(sql: Sql, { savedReports, tasks }: ConfigData): Promise<Remark[]> {
  const count = await countSaved(sql);
  const names = tasks.map(({ name }) => name);
  const warnings: string[] = [];
  for (const { name } of count ? await readShadowed(sql, names) : []) {
    const renamed = await freeName(sql, name, names);
    warnings.push(
      `A saved report has the name of the task "${name}". A deploy renames it to "${renamed}", and its subscriptions follow.`,
    );
  }
  if (!savedReports) {
    const off = `${savedReportsOff(NO_SETTING)} To let analysts write SQL, add ${SETTING}`;
    if (!count) return remarksOn("reports", { warnings, ok: off });
    return remarksOn("reports", {
      warnings: [`${off}. ${counted(count, "saved report")} cannot run without it.`, ...warnings],
    });
  }
  const { role, problem } = await checkRole(savedReports);
  const problems = problem ? [`${savedReportsOff(problem)}${role ? ` ${MAKE_ROLE}` : ""}`] : [];
  return remarksOn("reports", { problems, warnings, ok: `Saved reports run as the role ${role}` });
}

export const checks: Checks = {
  configOnDatabase: async (sql, config) => [
    ...(await checkSql(sql, config)),
    ...(await checkSaved(sql, config)),
  ],
  // They may be to another server. Each node's guard has one more.
  connections: ({ savedReports, queues }, nodes) =>
    savedReports
      ? nodes + (queues[SAVED_REPORTS]?.concurrency ?? 0) + (queues[PREVIEWS]?.concurrency ?? 0)
      : 0,
};
