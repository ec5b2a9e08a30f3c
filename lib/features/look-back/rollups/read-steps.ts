import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { unionAll } from "../../../../db/fragments";
import type { SeriesPoint } from "../model/series";
import { tallyColumns } from "./fragments";
import { ALL_QUEUES } from "./queue-samples";
import { RAW, type Span, type Steps } from "./tiers";

export function inSpan(sql: Queryable, { from, to }: Span): Fragment {
  return sql`at >= ${new Date(from)}::timestamptz and at < ${new Date(to)}::timestamptz`;
}

/** The tasks' rows over these spans, as a table `stats`. A tier comes with the rows that it has yet to be given. */
export function statsIn(sql: Queryable, spans: readonly Span[], queue: string | undefined): Fragment {
  const columns = sql`at, queue, task, rule, ${tallyColumns(sql)}`;
  const where = (span: Span): Fragment =>
    sql`${inSpan(sql, span)} ${queue ? sql`and queue = ${queue}` : sql``}`;
  const parts = spans.map((span) =>
    span.seconds === RAW.seconds
      ? sql`select ${columns} from signalbox.task_stat where ${where(span)}`
      : sql`select ${columns} from signalbox.task_rollup where seconds = ${span.seconds}::int and ${where(span)}
            union all
            select ${columns} from signalbox.task_stat where not folded and folded_part is null and ${where(span)}`,
  );
  return sql`(${unionAll(sql, parts)}) as stats`;
}

/** The number of the step that a row's `at` is in. */
export function stepOf(sql: Queryable, { from, stepMs }: Steps): Fragment {
  return sql`floor((date_part('epoch', at) * 1000 - ${from}::float8) / ${stepMs}::float8)::int`;
}

export function stepTimes({ from, to, stepMs }: Steps): string[] {
  const length = (to - from) / stepMs;
  return Array.from({ length }, (_, step) => new Date(from + step * stepMs).toISOString());
}

type Backlog = Pick<SeriesPoint, "waiting" | "running" | "meanAgeMs" | "oldestAgeMs">;

/** The backlog at each step. A queue that has no row at a moment which was sampled was idle. */
export async function readBacklogSteps(sql: Queryable, steps: Steps, queue = ALL_QUEUES): Promise<Backlog[]> {
  const source =
    steps.seconds === RAW.seconds
      ? sql`select *, 1 as samples, mean_age_ms as mean_age_sum_ms from signalbox.queue_sample`
      : sql`select * from signalbox.queue_rollup where seconds = ${steps.seconds}::int`;
  const own = sql`filter (where queue = ${queue})`;
  const rows = await sql<(Backlog & { step: number })[]>`
    select ${stepOf(sql, steps)} as step,
      coalesce(max(waiting) ${own}, 0) as waiting, coalesce(max(running) ${own}, 0) as running,
      round(coalesce(sum(mean_age_sum_ms) ${own} / sum(samples) filter (where queue = ${ALL_QUEUES}), 0)) as "meanAgeMs",
      coalesce(max(oldest_age_ms) ${own}, 0) as "oldestAgeMs"
    from (${source}) samples where ${inSpan(sql, steps)} and queue in (${queue}::text, ${ALL_QUEUES}::text) group by 1`;
  const found = new Map(rows.map(({ step, ...backlog }) => [step, backlog]));
  const unsampled = { waiting: null, running: null, meanAgeMs: null, oldestAgeMs: null };
  return stepTimes(steps).map((_, step) => found.get(step) ?? unsampled);
}

type Ended = Pick<SeriesPoint, "completed" | "failed" | "killed">;

/** Throughput and backlog at each step, of one queue or of all. */
export async function readSeries(sql: Queryable, steps: Steps, queue?: string): Promise<SeriesPoint[]> {
  const rows = await sql<(Ended & { step: number })[]>`
    select ${stepOf(sql, steps)} as step, sum(completed)::float8 as completed, sum(failed)::float8 as failed,
      sum(killed)::float8 as killed
    from ${statsIn(sql, [steps], queue)} where queue <> '' group by 1`;
  const ended = new Map(rows.map(({ step, ...counts }) => [step, counts]));
  const times = stepTimes(steps);
  return (await readBacklogSteps(sql, steps, queue)).map((backlog, step) => ({
    at: times[step] ?? "",
    ...(ended.get(step) ?? { completed: 0, failed: 0, killed: 0 }),
    ...backlog,
  }));
}
