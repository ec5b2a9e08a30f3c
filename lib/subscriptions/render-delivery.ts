import { deliveryError } from "../destinations/delivery-error";
import { SEND_TASK } from "../model/config";
import type { JobContext } from "../model/task";
import { continueAs, isContinuation } from "../model/turn";
import { toReport } from "./report";

export function subscriptionDeleted(): Error {
  return deliveryError("Its subscription was deleted before it could be sent", {
    cause: "subscription-deleted",
    permanent: true,
  });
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
  const [delivery] = await ctx.sql<
    { name: string; dueAt: Date; declared: boolean | null; rendered: boolean }[]
  >`
    select d.name, d.due_at as "dueAt", s.declared,
           exists (select from signalbox.report r where r.delivery_id = d.id) as rendered
    from signalbox.delivery d left join signalbox.subscription s on s.id = d.subscription_id
    where d.id = ${deliveryId}::bigint`;
  if (!delivery || delivery.declared === null) throw subscriptionDeleted();
  // An earlier attempt stored the report and was lost before it could say so.
  if (delivery.rendered) return continueAs(SEND_TASK);

  ctx.delivery = { id: deliveryId, dueAt: delivery.dueAt.toISOString() };
  const result = await render();
  if (delivery.declared || isContinuation(result)) return result;

  const { filename, contentType, body } = await toReport(result, delivery.name);
  await ctx.sql`
    insert into signalbox.report (delivery_id, filename, content_type, body)
    select id, ${filename}::text, ${contentType}::text, ${body}::bytea from signalbox.delivery
    where id = ${deliveryId}::bigint and job_id = ${ctx.job.id}::bigint
    on conflict do nothing`;
  return continueAs(SEND_TASK);
}
