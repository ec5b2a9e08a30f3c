import type { ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import { monotonic } from "../../runtime/clock";
import { startLoop } from "../../runtime/loop";
import { judgeGrowth } from "./memory/judge-growth";
import { pruneMemoryReports, storeMemoryReport } from "./memory/stored-reports";
import { WorkerSeries } from "./memory/worker-series";
import { pruneSpells } from "./usual/spells";

const INTERVAL_MS = 1000;
/** The judging takes the node's own thread, so it rests for this many times as long. */
const REST_TIMES = 100;

function followGrowth({ sql, log, clock, node, activity }: ChoreContext): RunningChore {
  const series = new WorkerSeries();
  let [heard, stored] = [0, 0];
  activity.on("memoryChecked", (worker, check) => {
    series.add(worker, { ...check, at: Math.round(clock.at(check.at)) });
    heard += 1;
  });
  async function pass(): Promise<number | void> {
    if (heard === stored) return;
    const [upTo, from] = [heard, monotonic()];
    const report = judgeGrowth(series.all);
    const restMs = Math.max(INTERVAL_MS, REST_TIMES * (monotonic() - from));
    await storeMemoryReport(sql, node.id, report);
    stored = upTo;
    return restMs;
  }
  return startLoop({ name: "judge the workers' growth", intervalMs: INTERVAL_MS, log, pass });
}

export const node: NodePart = {
  chores: [{ start: followGrowth }],
  removeExpired: (sql) => Promise.all([pruneMemoryReports(sql), pruneSpells(sql)]),
};
