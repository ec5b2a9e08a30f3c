import { notify } from "../../../../db/notifications";
import { deliveryError } from "../../../destinations/delivery-error";
import type { WorkerContext } from "../../../engine/worker/worker-part";
import { SEND_TASK } from "../../../model/config/config";
import type { JobContext } from "../../../model/jobs/task";
import { continueAs, isContinuation } from "../../../model/jobs/turn";
import { renderRow, watchParams } from "../for-each/render-row";
import { reportOf, type Skipped } from "../reports/report-of";
import { storeReport, toCarried } from "../reports/store-report";
import { obstacleFor, stopFor } from "./check-delivery";
import { expectPeak, readToRender } from "./read-to-render";
import { withSql } from "../../../engine/worker/sql/shared-statement";

export function subscriptionDeleted(): Error {
  return deliveryError("Its subscription was deleted before it could be sent", {
    cause: "subscription-deleted",
    permanent: true,
  });
}

async function skipDelivery(
  deliveryId: string,
  { skipped }: Skipped,
  { sql, job }: JobContext,
): Promise<object> {
  const reason =
    skipped === "no-rows"
      ? "The report has no rows, so it was not sent"
      : `Task ${job.task} returned nothing, so there was no report to send`;
  await sql`
    update signalbox.delivery set state = 'skipped', cause = ${skipped}::text, error = ${reason}::text, finished_at = now()
    where id = ${deliveryId}::bigint and job_id = ${job.id}::bigint and state = 'pending'`;
  await notify(sql, "schedules");
  return { sent: false, reason };
}

/** Opens a connection and has it plan the read. A first render that paid for that would pass for a slow task's. */
export async function prepareToRender(worker: WorkerContext): Promise<void> {
  await withSql(worker, expectPeak);
}

/**
 * The first step of a delivery's job: runs the user's task, stores what it returns, and goes on as the send
 * task. A recurring job from the config has nothing to send, and ends with its task's result.
 */
export async function renderDelivery(
  deliveryId: string,
  ctx: JobContext,
  render: () => unknown,
  { isReport, payload }: { isReport: boolean; payload: unknown },
): Promise<unknown> {
  const delivery = await readToRender(deliveryId, ctx);
  if (!delivery || delivery.declared === null) throw subscriptionDeleted();
  const obstacle = obstacleFor(ctx, delivery);
  const stopped = obstacle && (await stopFor(obstacle, deliveryId, ctx));
  if (stopped) return stopped;
  // An earlier attempt stored the report and was lost before it could say so.
  if (delivery.rendered && !delivery.listing) return continueAs(SEND_TASK);

  const dueAt = new Date(Math.round(delivery.dueMs)).toISOString();
  const scheduledFor = delivery.movedFromMs ? new Date(delivery.movedFromMs).toISOString() : dueAt;
  ctx.delivery = { id: deliveryId, dueAt, scheduledFor, timezone: delivery.timezone };
  const { listing, isRow, mustRead } = delivery;
  if (listing) return (await import("../for-each/run-list")).runList(deliveryId, isRow, ctx, render);
  const refuseUnread = mustRead && watchParams(deliveryId, mustRead, payload, ctx);
  const result = await (isRow ? renderRow(deliveryId, ctx, render) : render());
  if (delivery.declared || isContinuation(result)) return result;

  const report = await reportOf(result, { ...delivery, isReport });
  if ("skipped" in report) return skipDelivery(deliveryId, report, ctx);
  await refuseUnread?.(report);
  const carried = toCarried(report);
  if (carried === undefined) await storeReport(deliveryId, report, ctx);
  return continueAs(SEND_TASK, carried);
}
