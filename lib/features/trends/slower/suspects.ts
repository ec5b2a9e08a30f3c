import { isBuiltInTask } from "../../../model/jobs/built-in";
import type { Pass } from "../../findings";
import { statsIn } from "../../look-back";
import { usualSpans } from "../usual/read-usual";
import { matters, STEP_MS } from "./judge";
import { keptFor } from "./kept-reads";

/** A mean may rise by less than the median does. */
const LEEWAY = 0.5;
/** More runs than this make a mean no more worth a look. */
const ENOUGH_RUNS = 20;

/** The mean of fewer runs may be mostly cold starts, so such a task is always worth a look. */
const STEADY_RUNS = 300;

/** Only a few get a look, and the likeliest may all be harmless. So the others come next by turns. */
const ALWAYS_FIRST = 10;
const TURN_MS = 30_000;

const CORE_SHARE = 1 / 2000;

interface UsualMean {
  runs: number;
  ms: number;
}

/** The mean duration of each task in its better steps, which one long job or one bad hour does not move. */
async function readUsualMeans({ sql }: Pass, until: number): Promise<Map<string, UsualMean>> {
  const rows = await sql<(UsualMean & { task: string })[]>`
    select task, sum(completed)::float8 as runs, percentile_disc(0.25) within group (order by busy_ms / (completed + failed + killed)) as ms
    from ${statsIn(sql, usualSpans(until, []), undefined)} where completed > 0 and completed >= failed + killed group by task`;
  return new Map(rows.map(({ task, ...mean }) => [task, mean]));
}

/** The tasks whose latest attempts are worth a closer look, the likeliest first. It reads no histogram. */
export async function readSuspects(pass: Pass): Promise<string[]> {
  const { sql, now, thresholds } = pass;
  const since = now - Math.max(2 * STEP_MS, 6 * thresholds.interval);
  const recent = await sql<{ task: string; runs: number; ms: number }[]>`
    select task, sum(completed)::float8 as runs, sum(busy_ms) / sum(completed + failed + killed) as ms from signalbox.task_stat
    where at > ${new Date(since)}::timestamptz and completed > 0 group by task`;
  if (recent.length === 0) return [];
  const usual = await keptFor(pass, "means", CORE_SHARE, () =>
    readUsualMeans(pass, now - thresholds.usualAfter),
  );
  const ranked = recent
    .flatMap(({ task, runs, ms }) => {
      const mean = usual.get(task);
      if (!mean || isBuiltInTask(task)) return [];
      const times = ms / mean.ms;
      const hasRisen =
        times >= 1 + (thresholds.slowerBy - 1) * LEEWAY &&
        matters((ms - mean.ms) / LEEWAY, (1000 * runs) / (now - since), thresholds);
      if (!hasRisen && mean.runs >= STEADY_RUNS) return [];
      return { task, rank: Math.log(times) * Math.sqrt(Math.min(runs, ENOUGH_RUNS)) };
    })
    .sort((a, b) => b.rank - a.rank || a.task.localeCompare(b.task))
    .map(({ task }) => task);
  const rest = ranked.splice(ALWAYS_FIRST);
  const turn = (Math.floor(now / TURN_MS) * ALWAYS_FIRST) % Math.max(1, rest.length);
  return [...ranked, ...rest.slice(turn), ...rest.slice(0, turn)];
}
