import { withConfig } from "../../../cli/toolkit/controls";
import { table } from "../../../cli/toolkit/print";
import { formatControl, type ControlValue } from "../../../model/config/controls";
import { formatDuration } from "../../../model/duration";
import type { LimitsView } from "../model/controls";
import type { QueueView } from "../model/queues";
import type { TaskView } from "../model/tasks";

function inUse(used: number | null, limit: ControlValue): string {
  return limit === null ? "-" : `${used} of ${formatControl(limit)}`;
}

export const LIMIT_HEADING = ["AT ONCE", "RATE"];

export function limitCells(of: LimitsView, unit = ""): string[] {
  const atOnce = inUse(of.concurrencyUsed, of.concurrency) + (of.concurrency ? unit : "");
  return [
    withConfig(atOnce, of.concurrencyChange, of.configuredConcurrency),
    withConfig(inUse(of.rateLimitUsed, of.rateLimit), of.rateLimitChange, of.configuredRateLimit),
  ];
}

export function ioCell({ io, ioChange, configuredIo, ioSuspensions }: TaskView): string {
  const suspended = ioSuspensions.map(({ node }) => node).join(", ");
  return withConfig(`${io}${suspended && `, suspended on ${suspended}`}`, ioChange, configuredIo);
}

function drain({ drainMs, capped, blockedKeys }: QueueView): string {
  if (drainMs === null) return blockedKeys > 0 ? "blocked" : "unknown";
  return drainMs === 0 ? "-" : `${capped ? "over " : ""}${formatDuration(drainMs)}`;
}

export function queueTable(items: QueueView[]): string[] {
  const reasons = items.flatMap(({ name, waitingFor }) =>
    waitingFor.map(({ count, capped, idleWorkers, reason, message }) => [
      name,
      `${count}${capped ? "+" : ""}`,
      idleWorkers,
      `${reason}: ${message}`,
    ]),
  );
  const heading = ["QUEUE", "STATE", "READY", "PREFETCHED", "RUNNING", "OLDEST", "DRAINS IN", "PREFETCH"];
  const rows = items.map((queue) => [
    queue.name,
    queue.paused ? "paused" : "active",
    `${queue.ready}${queue.capped ? "+" : ""}`,
    queue.prefetched,
    queue.running,
    queue.oldestAgeMs ? formatDuration(queue.oldestAgeMs) : "-",
    drain(queue),
    withConfig(queue.prefetch, queue.prefetchChange, queue.configuredPrefetch),
    ...limitCells(queue),
  ]);
  return [
    ...table([[...heading, ...LIMIT_HEADING], ...rows]),
    ...(reasons.length > 0 ? ["", ...table([["QUEUE", "WAITING", "IDLE WORKERS", "WHY"], ...reasons])] : []),
  ];
}
