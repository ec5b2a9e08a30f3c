import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { recipientLimit } from "../../../destinations/allowed-domains";
import type { Destination } from "../../../destinations/model";
import type { OutgoingReport } from "../../../destinations/model/declaration";
import { reportColumns, type StoredReport } from "../reports/read-report";
import { joinsOfDelivery, obstacleOf, type Checked } from "./check-delivery";
import type { Unsent } from "./record-send";

export interface ToSend extends Omit<OutgoingReport, "body">, StoredReport, Unsent, Checked {
  sentAt: Date | null;
  error: string | null;
  destination: Destination | null;
  rowTo: string | null;
}

/** In the order of `ids`. */
export async function readToSend(sql: Queryable, ids: readonly string[]): Promise<(ToSend | undefined)[]> {
  const rows = await byIndex(
    sql,
    sql<ToSend[]>`
    select d.id, d.job_id as "jobId", d.name, d.due_at as "dueAt", d.message_id as "messageId", d.sent_at as "sentAt",
      d.accepted, d.refused, d.cause, d.error, d.in_turn as "inBacklog", s.timezone, s.destination, s.secret,
      s.secret_env as "secretEnv", d.subscription_id as "subscriptionId", ${recipientLimit(sql)} as limit,
      exists (select from signalbox.ownership o where o.subscription_id = d.subscription_id offset 0) as "ofAnalyst",
      d.row_values as row, d.row_to as "rowTo", ${reportColumns(sql)}, ${obstacleOf(sql)} as obstacle
    from signalbox.delivery d ${joinsOfDelivery(sql)}
    where d.id = any(${ids}::bigint[])`,
  );
  const byId = new Map(rows.map((row) => [row.id, row]));
  return ids.map((id) => byId.get(id));
}
