import type { Queryable } from "../../db/connection";
import { QUEUE_SAMPLE_SECONDS } from "../../db/schema/samples";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { readBacklog, summarise } from "./backlog";

/** The name under which all queues together are sampled. No queue can have it. */
export const ALL_QUEUES = "";

/** Samples each queue for the present moment, unless another process has, and deletes samples past a week. */
export async function sampleQueues(sql: Queryable): Promise<void> {
  const [slot] = await sql<{ at: Date }[]>`
    select at from date_bin(${QUEUE_SAMPLE_SECONDS}::int * interval '1 second', now(), 'epoch') as slot (at)
    where not exists (select from signalbox.queue_sample s where s.at = slot.at)`;
  if (!slot) return;

  const backlog = await readBacklog(sql);
  const samples = [ALL_QUEUES, ...new Set(backlog.map((part) => part.queue))].map((queue) => ({
    queue,
    ...summarise(backlog.filter((part) => queue === ALL_QUEUES || part.queue === queue)),
  }));
  // In order of key, so that two processes at once cannot deadlock.
  await sql`
    insert into signalbox.queue_sample (at, queue, waiting, mean_age_ms, oldest_age_ms, running)
    select ${slot.at}::timestamptz, * from json_to_recordset(${JSON.stringify(samples)}::text::json)
      as s (queue text, waiting int, "meanAgeMs" float8, "oldestAgeMs" float8, running int)
    order by queue
    on conflict do nothing`;
  await sql`
    delete from signalbox.queue_sample where (at, queue) in (
      select at, queue from signalbox.queue_sample where at < now() - interval '7 days'
      order by at limit 1000 for update skip locked)`;
}

/** Nodes and consoles both run this, so that a backlog is charted while either kind is down. */
export function startQueueSampler(sql: Queryable, log: Log): Service {
  return startLoop({
    name: "sample the queues",
    // Under the width of a moment, so that none is passed over.
    intervalMs: QUEUE_SAMPLE_SECONDS * 800,
    log,
    pass: () => sampleQueues(sql),
  });
}
