import type { Queryable } from "../../../db/connection";
import type { LookBack, LookBackQuery, TaskTrend } from "./model/api";
import type { Series, SeriesQuery } from "./model/series";
import { NO_FIGURES, readFigures } from "./read-figures";
import { readHolders } from "./read-holders";
import { describeRange, meanWorkers, resolveRange } from "./resolve-range";
import { readSeries, statsIn, stepOf, stepTimes } from "./rollups/read-steps";
import { coarsestSpans } from "./rollups/tiers";

export async function getSeries(sql: Queryable, { range, queue }: SeriesQuery): Promise<Series> {
  const steps = await resolveRange(sql, { range });
  return { stepMs: steps.stepMs, points: await readSeries(sql, steps, queue) };
}

export async function getLookBack(sql: Queryable, query: LookBackQuery): Promise<LookBack> {
  const range = await resolveRange(sql, query);
  const [points, holders, figures] = await Promise.all([
    readSeries(sql, range, query.queue),
    readHolders(sql, range, query.queue),
    readFigures<string>(
      sql,
      sql`select task as key, * from ${statsIn(sql, coarsestSpans(range), query.queue)}`,
    ),
  ]);
  const minutes = (Math.min(range.to, range.now) - range.from) / 60_000;
  const tasks = [...figures].map(([task, each]) => {
    const ended = each.completed + each.failed + each.killed;
    return { task, ...each, perMinute: ended / minutes, failureRate: ended ? each.failed / ended : null };
  });
  return { ...describeRange(range), points, holders, tasks };
}

export async function getTaskTrend(sql: Queryable, task: string, query: LookBackQuery): Promise<TaskTrend> {
  const range = await resolveRange(sql, query);
  const rows = sql`select ${stepOf(sql, range)} as key, * from ${statsIn(sql, [range], query.queue)} where task = ${task}`;
  const figures = await readFigures<number>(sql, rows);
  const points = stepTimes(range).map((at, step) => {
    const { heldMs, ...rest } = figures.get(step) ?? NO_FIGURES;
    return { at, ...rest, workers: meanWorkers(heldMs, step, range) };
  });
  return { ...describeRange(range), points };
}
