import type { Queryable } from "../../../db/connection";
import { chooseSteps, readNow, readSeries } from "../look-back";
import type { Series, SeriesQuery } from "../look-back/model/series";

export async function getSeries(sql: Queryable, { range, queue }: SeriesQuery): Promise<Series> {
  const now = await readNow(sql);
  const steps = chooseSteps(now - range, now, now);
  return { stepMs: steps.stepMs, points: await readSeries(sql, steps, queue) };
}
