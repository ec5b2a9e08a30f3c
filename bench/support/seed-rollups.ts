import type { Sql } from "../../db/connection";
import { RAW, TIERS } from "../../lib/features/look-back/rollups/tiers";
import { record, type Histogram } from "../../lib/model/histogram";

/** A spread of about sixty to one around `ms`, which fills some 25 buckets. */
function histogramAround(ms: number, count: number): Histogram {
  const histogram = {};
  for (let each = 0; each < count; each++)
    record(histogram, ms * 2 ** (3 * (((each + 0.5) / count) * 2 - 1) ** 3));
  return histogram;
}

/**
 * Fills every tier as `days` of `tasks` tasks in five queues would, each task busy in every step, up to each tier's
 * retention. It writes the tiers directly, since folding a month takes long, and the last hour's ten-second rows.
 * `minutesMs` cuts the tier of minutes short, which is most of the rows.
 */
export async function seedRollups(
  sql: Sql,
  days: number,
  tasks: number,
  minutesMs = Infinity,
): Promise<void> {
  for (const { seconds, keepMs } of [{ ...RAW, keepMs: 3_600_000 }, ...TIERS]) {
    const count = seconds * 2;
    const lanes = Array.from({ length: tasks }, (_, n) => {
      const sampled = Math.min(count, 1200);
      const scaled = (ms: number): Histogram =>
        Object.fromEntries(
          Object.entries(histogramAround(ms, sampled)).map(([bucket, each]) => [
            bucket,
            (each * count) / sampled,
          ]),
        );
      const ms = 600 / (n + 1);
      return {
        n,
        ms,
        queue: `queue-${n % 5}`,
        task: `task-${n}`,
        rule: n % 4 ? "" : `Rule ${n}`,
        durations: scaled(ms),
        waits: scaled(30),
      };
    });
    const step = sql`(${seconds}::int * interval '1 second')`;
    const start = sql`now() - ${Math.min(keepMs, days * 86_400_000, seconds === 60 ? minutesMs : Infinity)}::float8 * interval '1 ms'`;
    const steps = sql`generate_series(date_bin(${step}, ${start}, 'epoch'), now(), ${step}) as at`;
    const tide = sql`(1 + 0.6 * sin(date_part('epoch', at) / 13751))`;
    const raw = seconds === RAW.seconds;
    await sql`
      insert into ${raw ? sql`signalbox.task_stat (folded, node_id,` : sql`signalbox.task_rollup (seconds,`}
        at, queue, task, rule, completed, failed, killed, busy_ms, wait_ms, held_ms, durations, waits)
      select ${raw ? sql`true, 0` : sql`${seconds}::int`}, at, queue, task, rule, ${count}::int - failed, failed, 0,
        ms * ${count}::int, 30 * ${count}::int, ms * ${count}::int * ${tide}, durations, waits
      from ${steps}, jsonb_to_recordset(${JSON.stringify(lanes)}::text::jsonb)
        as lane (n int, ms float8, queue text, task text, rule text, durations jsonb, waits jsonb),
        lateral (select ${count}::int * (n % 3) / 100 as failed) failures
      on conflict do nothing`;
    await sql`
      insert into ${raw ? sql`signalbox.queue_sample (mean_age_ms,` : sql`signalbox.queue_rollup (seconds, samples, mean_age_sum_ms,`}
        at, queue, waiting, running, oldest_age_ms)
      select ${raw ? sql`300 * ${tide}` : sql`${seconds}::int, 1, 300 * ${tide}`}, at, queue, 20, 5, 900 * ${tide}
      from ${steps}, unnest(${["", ...new Set(lanes.map((lane) => lane.queue))]}::text[]) as queue
      on conflict do nothing`;
  }
}
