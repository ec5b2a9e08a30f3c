import { readLastDeploy, type Deploy } from "../../../config/deploys";
import type { Pass } from "../../findings";
import { readReleaseStart } from "../../look-back";
import { attemptsOf } from "../time-spent";
import { typicalMs } from "../usual/durations";
import { STEP_MS } from "./judge";
import type { Slowdown } from "./slowdown";

/** A deploy may take this long to reach the nodes. */
const ROLLS_OUT_MS = 600_000;
/** So many runs at the usual speed clear a release. */
const CLEARING_RUNS = 10;

/** The deploy that came just before the slow runs, unless its own first runs were quick. A task that runs seldom shows one late. */
export async function readSuspectDeploy(
  { sql }: Pass,
  { task, since, usual }: Slowdown,
): Promise<Deploy | undefined> {
  const deploy = await readLastDeploy(sql, new Date(since + STEP_MS));
  if (!deploy || deploy.first) return undefined;
  const from = deploy.at.getTime();
  if (since - from >= Math.max(ROLLS_OUT_MS, 2000 / usual.perSecond)) return undefined;
  const first = await readReleaseStart(sql, task, deploy.release, { from: from - STEP_MS, to: since });
  return attemptsOf(first) >= CLEARING_RUNS && typicalMs(first) < 2 * usual.typicalMs ? undefined : deploy;
}
