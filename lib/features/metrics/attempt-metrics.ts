import { Counter, type Metric, type Registry } from "prom-client";
import type { Settings } from "../../config/settings";
import { countUpTo, type Histogram } from "../../model/histogram";
import { addTally, emptyTally, type Tally } from "../../model/tally";
import type { TaskTotal } from "../look-back";
import type { Labels } from "./labels";

/** From 1 ms to 70 min. The stored buckets end at powers of two, so these counts are exact. */
const BOUNDS_MS = Array.from({ length: 12 }, (_, power) => 4 ** power);
const OUTCOMES = ["completed", "failed", "killed"] as const;

/** Sums of floats differ in their last digits from one reading to the next, and Prometheus takes any fall for a reset. */
function seconds(ms: number): number {
  return Math.round(ms) / 1000;
}

/** prom-client's histogram takes only single observations, so this one hands the registry its series itself. */
function countedHistogram(
  { name, help, label }: { name: string; help: string; label: string },
  series: [value: string, counts: Histogram, sumMs: number][],
): Metric {
  const values = series.flatMap(([value, counts, sumMs]) => {
    const labels = { [label]: value };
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

function sumBy(totals: readonly TaskTotal[], keyOf: (total: TaskTotal) => string): [string, Tally][] {
  const sums = new Map<string, Tally>();
  for (const total of totals) sums.set(keyOf(total), addTally(sums.get(keyOf(total)) ?? emptyTally(), total));
  return [...sums];
}

/** Counters and histograms. They are kept in the database, so every console reports the same, and none ever falls. */
export function addAttemptMetrics(
  registry: Registry,
  stored: readonly TaskTotal[],
  labels: Labels,
  settings: Settings,
): void {
  // A series that first appears at 1 has no rate, so every task starts at 0.
  const idle = [...settings.tasks.values()].map(({ name, queue }) => ({
    task: name,
    queue,
    ...emptyTally(),
  }));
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

  registry.registerMetric(
    countedHistogram(
      { name: "signalbox_attempt_duration_seconds", help: "How long attempts ran.", label: "task" },
      sumBy(totals, ({ task }) => task).map(([task, sum]) => [task, sum.durations, sum.busyMs]),
    ),
  );
  registry.registerMetric(
    countedHistogram(
      {
        name: "signalbox_attempt_wait_seconds",
        help: "How long attempts waited, from due to started.",
        label: "queue",
      },
      sumBy(totals, ({ queue }) => queue).map(([queue, sum]) => [queue, sum.waits, sum.waitMs]),
    ),
  );
}
