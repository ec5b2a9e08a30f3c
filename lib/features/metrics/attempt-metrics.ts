import { Counter, type Metric, type Registry } from "prom-client";
import type { Settings } from "../../config/settings";
import { countUpTo, type Histogram } from "../../model/histogram";
import { emptyTally, sumTallies } from "../../model/tally";
import type { TaskTotal } from "../look-back";
import type { Labels } from "./labels";

/** From 1 ms to 70 min. The stored buckets end at powers of two, so these counts are exact. */
const BOUNDS_MS = Array.from({ length: 12 }, (_, power) => 4 ** power);
const OUTCOMES = ["completed", "failed", "killed"] as const;

/** Sums of floats differ in their last digits from one reading to the next, and Prometheus takes any fall for a reset. */
function seconds(ms: number): number {
  return Math.round(ms) / 1000;
}

type Series = [labels: Record<string, string>, counts: Histogram, sumMs: number];

/** prom-client's histogram takes only single observations, so this one hands the registry its series itself. */
function countedHistogram(name: string, help: string, series: Series[]): Metric {
  const values = series.flatMap(([labels, counts, sumMs]) => {
    const bucket = (ms: number): object => ({
      metricName: `${name}_bucket`,
      labels: { ...labels, le: ms === Infinity ? "+Inf" : ms / 1000 },
      value: countUpTo(counts, ms),
    });
    return [
      ...[...BOUNDS_MS, Infinity].map(bucket),
      { metricName: `${name}_sum`, labels, value: seconds(sumMs) },
      { metricName: `${name}_count`, labels, value: countUpTo(counts, Infinity) },
    ];
  });
  return { name, get: () => ({ name, help, type: "histogram", values }) } as unknown as Metric;
}

/** Counters and histograms. They are kept in the database, so every console reports the same, and none ever falls. */
export function addAttemptMetrics(
  registry: Registry,
  stored: readonly TaskTotal[],
  labels: Labels,
  settings: Settings,
): void {
  // A series that first appears at 1 has no rate, so every task starts at 0.
  const idle = [...settings.tasks].map(([task, { queue }]) => ({ task, queue, ...emptyTally() }));
  // The runs of sync rules have no queue, and are counted in their writes' attempts already.
  const totals = [...idle, ...stored]
    .filter(({ queue }) => queue !== "")
    .map((total) => ({
      ...total,
      task: labels.of("task", total.task),
      queue: labels.of("queue", total.queue),
    }));

  const attempts = new Counter({
    name: "signalbox_attempts_total",
    help: "Attempts that have ended. failed counts errors and timeouts, whether retried or not.",
    labelNames: ["queue", "task", "outcome"],
    registers: [registry],
  });
  for (const { queue, task, ...counts } of totals)
    for (const outcome of OUTCOMES) attempts.inc({ queue, task, outcome }, counts[outcome]);

  const byTask = sumTallies(totals.map((total) => [{ task: total.task }, total]));
  const durations = byTask.map(({ task, durations, busyMs }): Series => [{ task }, durations, busyMs]);
  const byQueue = sumTallies(totals.map((total) => [{ queue: total.queue }, total]));
  const waits = byQueue.map(({ queue, waits, waitMs }): Series => [{ queue }, waits, waitMs]);
  const add = (name: string, help: string, series: Series[]): void =>
    registry.registerMetric(countedHistogram(name, help, series));
  add("signalbox_attempt_duration_seconds", "How long attempts ran.", durations);
  add("signalbox_attempt_wait_seconds", "How long attempts waited, from due to started.", waits);
}
