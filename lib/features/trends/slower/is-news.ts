import { bucketOf, percentile } from "../../../model/histogram";
import type { Tally } from "../../../model/tally";
import type { Pass } from "../../findings";
import { waitingLanes } from "../../nodes";
import { attemptsOf } from "../time-spent";
import { isSound, typicalMs } from "../usual/durations";
import { readPrecedent, type Extent } from "../usual/precedent";
import { readUsual } from "../usual/read-usual";
import { recurs } from "../usual/recurs";
import type { Spell } from "../usual/spells";
import { isSlower, STEP_MS } from "./judge";
import { keptFor } from "./kept-reads";
import type { Slowdown } from "./slowdown";

/** A slowdown is unlike earlier ones once it has gone this many times as far, or has lasted this many windows. */
const FURTHER = 2;
const MOST_WINDOWS = 6;
/** A usual of fewer runs may have seen only one kind of job. */
const FEW_RUNS = 300;
const CORE_SHARE = 1 / 20_000;

/** Whether the task has been as slow before with nothing wrong: at this hour of other days, or for about as long. */
async function isFamiliar(
  pass: Pass,
  { task, since, recent, usual }: Slowdown,
  extent: Extent,
  spells: readonly Spell[],
): Promise<boolean> {
  const { sql, now, thresholds } = pass;
  const ms = typicalMs(recent);
  const isAsSlow = (step: Tally): boolean =>
    isSound(step) && typicalMs(step) >= Math.max(ms / 2, 2 * usual.typicalMs);
  if (await recurs(sql, task, now, isAsSlow)) return true;

  const longestMs = MOST_WINDOWS * thresholds.trendWindow;
  // A task whose durations spread widely has often had such a median, but never such long runs.
  const isUnheardOf =
    (percentile(recent.durations, 0.8) ?? 0) >= 2.5 * (percentile(usual.tally.durations, 0.995) ?? 0);
  if (isUnheardOf || extent.ms >= longestMs) return false;
  if (attemptsOf(usual.tally) < FEW_RUNS && ms <= usual.p95Ms) return true;
  const slowMs = Math.max(ms / 3, 2 * usual.typicalMs);
  const earlier = await keptFor(pass, JSON.stringify([task, since, bucketOf(slowMs)]), CORE_SHARE, () =>
    readPrecedent(sql, { task, slowMs, before: since, longestMs, spells }),
  );
  return extent.ms <= FURTHER * earlier.ms || extent.runs <= FURTHER * earlier.runs;
}

/** Whether a task that holds less than one worker runs beside a backlog of others, as in a batch. */
export async function isBesideBacklog(pass: Pass, task: string, workers: number): Promise<boolean> {
  if (workers >= 1) return false;
  return (await pass.once(waitingLanes)).some(
    (lane) => lane.task !== task && lane.why.reason === "pool-full" && lane.waitedMs >= STEP_MS,
  );
}

/** Of the runs in a slowdown's `recent`. */
interface Seen {
  from: number;
  until: number;
  isCrowded: boolean;
}

/** Whether a slow stretch should open a finding. */
export async function isNews(
  pass: Pass,
  slowdown: Slowdown,
  { from, until, isCrowded }: Seen,
  spells: readonly Spell[],
): Promise<boolean> {
  const { task, since, recent, usual } = slowdown;
  const stretch = { tally: recent, lastedMs: until - from, isCrowded };
  if (!isSlower(stretch, usual, pass.thresholds)) return false;
  const own = spells.filter((spell) => spell.task === task);
  const isYoung = attemptsOf(usual.tally) < FEW_RUNS;
  const fuller = (isYoung && (await readUsual(pass.sql, task, since, own))) || usual;
  if (!isSlower(stretch, fuller, pass.thresholds)) return false;
  const extent = { ms: until - since, runs: (attemptsOf(recent) * (until - since)) / stretch.lastedMs };
  return !(await isFamiliar(pass, { ...slowdown, usual: fuller }, extent, own));
}
