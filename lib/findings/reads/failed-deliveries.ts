import type { SharedError } from "../delivery-errors";
import type { Look } from "../detector";

const CAP = 5000;

/** The failed deliveries that have one reason and, but for its numbers, one error. */
export interface Failures extends SharedError {
  /** The cause of their finding. */
  reason: string;
  cause: string;
  fault: "task" | "destination" | "neither";
  ids: string[];
  subscriptionIds: string[];
  firstDueAt: Date;
  lastFailedAt: Date;
  /** These are of the latest. `destination` is a webhook's host, or else a type: the rest of a URL may be a secret. */
  latestId: string;
  task: string;
  destination: string | null;
}

/** The commonest first. One that an operator cancelled was not wanted, and one whose subscription has gone cannot be rerun. */
export async function readFailures({ sql, settings }: Look): Promise<{ all: Failures[]; capped: boolean }> {
  const all = await sql<Failures[]>`
    with failed as (
      select d.*, s.*, signalbox.reason_of_delivery(cause, error, task, destination) collate "C" as reason,
        signalbox.error_pattern(error) collate "C" as pattern
      from (select id, cause, subscription_id, due_at, finished_at, left(coalesce(error, cause), 300) collate "C" as error
            from signalbox.delivery
            where state = 'failed' and not dismissed and cause <> 'cancelled'
              and finished_at > now() - ${settings.engine.findings.deliveryWindow}::float8 * interval '1 ms'
            order by finished_at desc limit ${CAP}::int) d,
        lateral (select name, task, signalbox.key_of_destination(destination, target) as destination
                 from signalbox.subscription where id = d.subscription_id offset 0) s)
    select g.*, cause, signalbox.fault_of_delivery(cause) as fault, name, task, destination, error
    from (
      select reason, json_agg(id::text) as ids, json_agg(distinct subscription_id::text) as "subscriptionIds",
        count(distinct subscription_id)::int as subscriptions, min(error) = max(error) as alike,
        min(due_at) as "firstDueAt", max(finished_at) as "lastFailedAt", max(id) as "latestId"
      from failed group by reason, pattern) g
    join failed on failed.id = g."latestId" order by json_array_length(ids) desc, "latestId"`;
  return { all, capped: all.reduce((sum, { ids }) => sum + ids.length, 0) === CAP };
}
