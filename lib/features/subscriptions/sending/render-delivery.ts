import { notify } from "../../../../db/notifications";
import { deliveryError } from "../../../destinations/delivery-error";
import { selectJobs } from "../../../engine/store";
import { SEND_TASK } from "../../../model/config/config";
import type { JobContext } from "../../../model/jobs/task";
import { continueAs, isContinuation } from "../../../model/jobs/turn";
import { obstacleOf, sourceOfJob, stopFor, type Obstacle } from "./check-delivery";
import { isNothing, toReport } from "./report";

export function subscriptionDeleted(): Error {
  return deliveryError("Its subscription was deleted before it could be sent", {
    cause: "subscription-deleted",
    permanent: true,
  });
}

async function skipDelivery(deliveryId: string, { sql, job }: JobContext): Promise<object> {
  const reason = `Task ${job.task} returned nothing, so there was no report to send`;
  await sql`
    update signalbox.delivery set state = 'skipped', cause = 'nothing-returned', error = ${reason}::text, finished_at = now()
    where id = ${deliveryId}::bigint and job_id = ${job.id}::bigint and state = 'pending'`;
  await notify(sql, "schedules");
  return { sent: false, reason };
}

/**
 * The first step of a delivery's job: runs the user's task, stores what it returns, and goes on as the send
 * task. A recurring job from the config has nothing to send, and ends with its task's result.
 */
export async function renderDelivery(
  deliveryId: string,
  ctx: JobContext,
  render: () => unknown,
): Promise<unknown> {
  const job = selectJobs(ctx.sql, { state: "live", id: ctx.job.id });
  const [delivery] = await ctx.sql<
    { name: string; dueAt: Date; declared: boolean | null; rendered: boolean; obstacle: Obstacle | null }[]
  >`
    select d.name, d.due_at as "dueAt", s.declared,
           r.delivery_id is not null as rendered, ${obstacleOf(ctx.sql)} as obstacle
    from signalbox.delivery d left join signalbox.subscription s on s.id = d.subscription_id
    left join signalbox.report r on r.delivery_id = d.id
    left join (${job}) j on true
    where d.id = ${deliveryId}::bigint`;
  if (!delivery || delivery.declared === null) throw subscriptionDeleted();
  const stopped = delivery.obstacle && (await stopFor(delivery.obstacle, deliveryId, ctx));
  if (stopped) return stopped;
  // An earlier attempt stored the report and was lost before it could say so.
  if (delivery.rendered) return continueAs(SEND_TASK);

  ctx.delivery = { id: deliveryId, dueAt: delivery.dueAt.toISOString() };
  const result = await render();
  if (delivery.declared || isContinuation(result)) return result;
  if (isNothing(result)) return skipDelivery(deliveryId, ctx);

  const { filename, contentType, body } = await toReport(result, delivery.name);
  await ctx.sql`
    insert into signalbox.report (delivery_id, filename, content_type, body, source)
    select d.id, ${filename}::text, ${contentType}::text, ${body}::bytea, ${sourceOfJob(ctx.sql)}
    from signalbox.delivery d cross join (${job}) j
    where d.id = ${deliveryId}::bigint and d.job_id = ${ctx.job.id}::bigint
    on conflict do nothing`;
  return continueAs(SEND_TASK);
}
