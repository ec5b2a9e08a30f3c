import type { Queryable } from "../../../../db/connection";
import { QUEUE_SAMPLE_SECONDS } from "../../../../db/schema/samples";
import { QUICK_COUNT, readBacklog, summarise, type BacklogSummary } from "../../../engine/store";
import { TIERS } from "./tiers";

/** The name under which all queues together are sampled. No queue can have it. */
export const ALL_QUEUES = "";

/** Samples each queue for the present moment, unless another process has. */
export async function sampleQueues(sql: Queryable): Promise<void> {
  const [slot] = await sql<{ at: Date }[]>`
    select at from date_bin(${QUEUE_SAMPLE_SECONDS}::int * interval '1 second', now(), 'epoch') as slot (at)
    where not exists (select from signalbox.queue_sample s where s.at = slot.at)`;
  if (!slot) return;

  const backlog = await readBacklog(sql, QUICK_COUNT);
  const samples = [ALL_QUEUES, ...new Set(backlog.map((part) => part.queue))].map((queue) => ({
    queue,
    ...summarise(backlog.filter((part) => queue === ALL_QUEUES || part.queue === queue)),
  }));
  await storeSamples(sql, slot.at, samples);
}

type Sample = { queue: string } & Pick<BacklogSummary, "waiting" | "running" | "meanAgeMs" | "oldestAgeMs">;

/** Only a sample that is new reaches the tiers, and in the same statement, so each counts once. */
export async function storeSamples(sql: Queryable, at: Date, samples: readonly Sample[]): Promise<void> {
  // In order of key, so that two processes at once cannot deadlock.
  await sql`
    with stored as (
      insert into signalbox.queue_sample (at, queue, waiting, mean_age_ms, oldest_age_ms, running)
      select ${at}::timestamptz, * from json_to_recordset(${JSON.stringify(samples)}::text::json)
        as s (queue text, waiting int, "meanAgeMs" float8, "oldestAgeMs" float8, running int)
      order by queue
      on conflict do nothing returning *)
    insert into signalbox.queue_rollup as r (seconds, at, queue, samples, mean_age_sum_ms, waiting, running, oldest_age_ms)
    select seconds, date_bin(seconds * interval '1 second', at, 'epoch'), queue, 1, mean_age_ms, waiting, running, oldest_age_ms
    from stored, unnest(${TIERS.map((tier) => tier.seconds)}::int[]) as tier (seconds)
    order by 1, 3
    on conflict (seconds, at, queue) do update set
      samples = r.samples + 1, mean_age_sum_ms = r.mean_age_sum_ms + excluded.mean_age_sum_ms,
      waiting = greatest(r.waiting, excluded.waiting), running = greatest(r.running, excluded.running),
      oldest_age_ms = greatest(r.oldest_age_ms, excluded.oldest_age_ms)`;
}
