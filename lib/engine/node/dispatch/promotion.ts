import { monotonic } from "../../../runtime/clock";
import { startLoop } from "../../../runtime/loop";
import { restAfter } from "../../../runtime/time-share";
import { promoteDue } from "../../store";
import type { NodeContext } from "../node-context";
import type { RunningChore } from "../node-part";
import { wakeRepeatedly } from "./wake-repeatedly";

const POLL_MS = 1000;
/** Of the time, for a glut. At full speed it and its drain would take every core from the jobs that are more urgent. */
const GLUT_SHARE = 0.5;

/** Makes scheduled jobs ready as they fall due. While one loop works through a glut, another keeps later jobs on time. */
export function startPromotion({ sql, log, activity }: NodeContext): RunningChore {
  /** During a glut: up to when the second loop has looked. */
  let since: string | undefined;

  async function promote(
    which: Parameters<typeof promoteDue>[1],
  ): Promise<{ glut: boolean; at: string; waitMs: number }> {
    const { promoted, nextInMs, glut, at } = await promoteDue(sql, which);
    if (promoted > 0) activity.emit("jobsReady");
    return { glut, at, waitMs: Math.min(Math.ceil(nextInMs ?? Infinity), POLL_MS) };
  }

  async function promoteAll(): Promise<number> {
    const startedAt = monotonic();
    const { glut, at, waitMs } = await promote({ glut: since !== undefined });
    if (glut && !since) latest.wake();
    since = glut ? (since ?? at) : undefined;
    return glut ? restAfter(startedAt, GLUT_SHARE) : waitMs;
  }

  async function promoteLatest(): Promise<number> {
    if (!since) return 60_000;
    const { at, waitMs } = await promote({ since });
    since &&= at;
    return waitMs;
  }

  const all = startLoop({ name: "make due jobs ready", intervalMs: POLL_MS, log, pass: promoteAll });
  const latest = startLoop({
    name: "make the latest due jobs ready",
    intervalMs: POLL_MS,
    log,
    pass: promoteLatest,
  });
  // Another job may have been waiting behind one of them.
  activity.on(
    "outcomesStored",
    (jobs) => jobs.some((job) => job.keyed || job.deliveryId !== null) && all.wake(),
  );
  return {
    stop: async () => void (await Promise.all([all.stop(), latest.stop()])),
    wake: wakeRepeatedly(() => [all, latest].forEach((loop) => loop.wake())),
  };
}
