import type { ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import { monotonic } from "../../runtime/clock";
import { within } from "../../runtime/deadline";
import { startLoop } from "../../runtime/loop";
import { startRollupChores } from "./rollups/rollup-chores";
import { Rollups } from "./rollups/rollups";
import { TimeNames } from "./time-names";

const DAY_MS = 86_400_000;
const LAST_WRITE_MS = 5000;

function countAttempts({ sql, log, clock, node, activity, running }: ChoreContext): RunningChore {
  const rollups = new Rollups(node.release);
  const names = new TimeNames();
  activity.on("attemptEnded", rollups.ended.bind(rollups));
  activity.on("timeSpent", (tasks) => {
    for (const { parts, ...source } of tasks)
      rollups.spent(
        source,
        parts.map(([part, micros]) => [names.keyOf(part), micros]),
        clock.at(),
      );
  });
  async function pass(): Promise<void> {
    const now = monotonic();
    for (const { jobs, jobsPerWorker } of running())
      rollups.stillRunning(jobs, now, clock.at(now), jobsPerWorker);
    await names.write(sql, clock.at(now));
    return rollups.write(sql, node.id, clock.at(now));
  }
  const loop = startLoop({ name: "write task statistics", intervalMs: 1000, log, pass });
  // The node says so if it stops without the database.
  const lastWrite = (): Promise<void> => loop.stop().then(pass);
  return { stop: () => within(LAST_WRITE_MS, lastWrite()).catch(() => {}) };
}

export const node: NodePart = {
  chores: [
    { start: countAttempts, savesOnStop: true },
    { start: ({ sql, log }) => startRollupChores(sql, log) },
  ],
  removeExpired: (sql, { completed }) =>
    sql`delete from signalbox.task_stat where folded and at < now() - ${Math.max(completed, DAY_MS)}::float8 * interval '1 ms'`,
};
