import { details, indented, table, type Row } from "../../../cli/toolkit/print";
import { formatControl } from "../../../model/config/controls";
import { formatDuration } from "../../../model/duration";
import { formatBytes } from "../../../model/text/bytes";
import { counted, cutShort, formatCount } from "../../../model/text/words";
import { describeExpectation } from "../../expectations/model/api";
import { inSteps } from "../../findings";
import type { Percentiles } from "../../look-back/model/api";
import { compareDurations, timeOfPart } from "../model/compare-runs";
import type { TaskReport } from "../model/task-report";

const time = (ms: number | null): string => (ms === null ? "-" : formatDuration(ms));
const percent = (share: number): string => `${Number((share * 100).toPrecision(3))}%`;

function percentiles({ p50Ms, p95Ms, p99Ms }: Percentiles): string | null {
  return p50Ms === null ? null : `p50 ${time(p50Ms)}, p95 ${time(p95Ms)}, p99 ${time(p99Ms)}`;
}

function section(title: string, heading: Row, rows: Row[]): string[] {
  return rows.length > 0 ? ["", title, ...indented(table([heading, ...rows]))] : [];
}

function summary(task: TaskReport): string[] {
  const { completed, failed, killed, failureRate, usual, memory, expectation } = task;
  const change = compareDurations(task.duration.p50Ms, usual?.duration.p50Ms);
  const rate = formatCount(Number(task.perMinute.toPrecision(3)));
  return details([
    ["Task", `${task.name}${task.paused ? " (paused)" : ""}`],
    ["Runs in", `queue ${task.queue}, pool ${task.pool}, on ${counted(task.nodes, "node")}`],
    ["At once", formatControl(task.concurrency) + (task.concurrencyKey ? ` per ${task.concurrencyKey}` : "")],
    ["Starts", formatControl(task.rateLimit)],
    ["Growth of a worker", task.maxGrowthMb && `replaced at ${task.maxGrowthMb} MiB`],
    [
      "Expected",
      expectation &&
        `${describeExpectation(expectation)}: ${expectation.state}, last completed ${expectation.lastAt ?? "never"}`,
    ],
    ["Range", `${task.from} to ${task.to}`],
    ["Attempts", `${formatCount(completed + failed + killed)}, or ${rate} a minute`],
    ["Failed", failureRate === null ? null : `${formatCount(failed)} (${percent(failureRate)})`],
    ["Wait", percentiles(task.wait)],
    ["Duration", percentiles(task.duration)],
    [
      "Usual",
      usual && `${percentiles(usual.duration)}${change ? ` (the median is now ${change.text})` : ""}`,
    ],
    ["Left by a job", memory.perJobBytes === null ? null : formatBytes(memory.perJobBytes)],
    ["Open findings", task.findingIds.join(", ") || null],
  ]);
}

export function taskLines(task: TaskReport): string[] {
  const { timeSpent, usual, errors, releases, memory, sources } = task;
  return [
    ...summary(task),
    ...section(
      "Where its time goes",
      ["SHARE", "PER ATTEMPT", "USUAL", "KIND", "NAME"],
      timeSpent.map((part) => [
        percent(part.share),
        time(part.meanMs),
        time(timeOfPart(part, usual)),
        part.kind,
        part.name,
      ]),
    ),
    ...section(
      "Errors",
      ["ATTEMPTS", "LATEST", "JOB", "ERROR"],
      errors.map(({ count, at, jobId, name, message, steps }) => [
        count,
        at,
        jobId,
        cutShort(`${name}: ${message}`, 200) + inSteps(...steps),
      ]),
    ),
    ...section(
      "Releases",
      ["RELEASE", "FROM", "ATTEMPTS", "FAILED", "P50", "P95", "AGAINST THE ONE BEFORE"],
      releases.map(({ release, from, attempts, failureRate, duration }, index) => [
        release,
        from,
        attempts,
        percent(failureRate),
        time(duration.p50Ms),
        time(duration.p95Ms),
        compareDurations(duration.p50Ms, releases[index + 1]?.duration.p50Ms)?.text ?? "-",
      ]),
    ),
    ...section(
      "Workers that have run it",
      ["NODE", "WORKER", "MEMORY"],
      memory.workers.map(({ node, worker, memoryBytes }) => [node, worker, formatBytes(memoryBytes)]),
    ),
    ...section(
      "Enqueued by",
      ["KIND", "NAME", "ATTEMPTS", "DETAIL"],
      sources.map(({ kind, name, attempts, detail }) => [kind, name, attempts ?? "-", detail ?? "-"]),
    ),
  ];
}
