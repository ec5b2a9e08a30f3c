import { isBuiltInTask } from "../../../model/jobs/built-in";
import { monotonic } from "../../../runtime/clock";
import { startLoop, type Loop } from "../../../runtime/loop";
import { rekeyJobs, scanLanes } from "../../store";
import type { NodeContext } from "../node-context";

const SWEEP_MS = 10 * 60_000;

/**
 * A job gets its concurrency key from the catalogue when it is enqueued, and this node claims none without one. So
 * it mends the keys that a deploy has outdated: all of them at its start, and after that the missing ones, which a
 * transaction that was open during the deploy, or an older node's catalogue, leaves behind.
 */
export function startRekeying({ sql, log, controls, activity }: NodeContext): Loop {
  // A built-in task's jobs get their keys from its feature, so no deploy outdates them.
  const keyed = [...controls.settings.tasks.values()].flatMap(({ name, concurrencyKey }) =>
    concurrencyKey === undefined || isBuiltInTask(name) ? [] : [[name, concurrencyKey] as const],
  );
  const paths = Object.fromEntries(keyed);
  let afterId: string | null = "0";
  let sweptAt: number | undefined;

  async function pass(): Promise<number | void> {
    if (keyed.length === 0) return SWEEP_MS;
    if (afterId === null) {
      const stranded = (await scanLanes(sql)).lanes.some(
        (lane) => !lane.keyed && Object.hasOwn(paths, lane.task),
      );
      if (!stranded && monotonic() - (sweptAt ?? 0) < SWEEP_MS) return;
    }
    afterId = await rekeyJobs(sql, paths, afterId ?? "0", sweptAt !== undefined);
    activity.emit("jobsReady");
    if (afterId !== null) return 0;
    sweptAt = monotonic();
  }
  return startLoop({ name: "mend concurrency keys", intervalMs: 2000, log, pass });
}
