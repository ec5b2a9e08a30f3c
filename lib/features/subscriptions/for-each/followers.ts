import type { Queryable } from "../../../../db/connection";
import { endAsPaused } from "../deliveries/pause-deliveries";
import { startDeliveries } from "../deliveries/start-deliveries";

/**
 * For rows whose list job has ended without settling them. If it failed the delivery that it ran for, they fail alike.
 * Otherwise it was paused or replaced, and they are too.
 */
export async function releaseFollowers(
  tx: Queryable,
  ids: readonly string[],
  leaders: readonly string[],
): Promise<void> {
  await tx`
    update signalbox.delivery d set (state, cause, error, finished_at) = (l.state, l.cause, l.error, l.finished_at)
    from signalbox.delivery l
    where d.id = any(${ids}::bigint[]) and d.state = 'pending'
      and l.id = any(${leaders}::bigint[]) and l.job_id = d.job_id and l.state = 'failed'`;
  await endAsPaused(tx, ids);
  await tx`
    update signalbox.delivery d
    set state = 'failed', cause = 'subscription-deleted', finished_at = now(),
        error = 'Its subscription was deleted before it could be sent'
    where id = any(${ids}::bigint[]) and state = 'pending'
      and not exists (select from signalbox.subscription where id = d.subscription_id)`;
  const left = await tx<{ id: string }[]>`
    select id from signalbox.delivery where id = any(${ids}::bigint[]) and state = 'pending' order by id for update`;
  await startDeliveries(
    tx,
    left.map(({ id }) => id),
  );
}
