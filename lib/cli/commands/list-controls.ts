import type { PoolView } from "../../features/nodes/model/nodes";
import type { EngineView, LimitsView, OverrideView } from "../../features/queues/model/controls";
import type { QueueView } from "../../features/queues/model/queues";
import type { TaskView } from "../../features/queues/model/tasks";
import type { Change } from "../../model/api/common";
import { formatControl, type ControlValue } from "../../model/controls";
import { formatDuration } from "../../model/duration";
import { engineStateLines } from "../engine-state-lines";
import { withApi, type ApiFlags as Flags } from "../local-api";
import { print, printJson, printReply, table } from "../print";

function list<Item>(
  flags: Flags,
  route: `GET /${string}`,
  lines: (items: Item[]) => string[],
): Promise<void> {
  return withApi(flags, async (api) => {
    const items = await api.all<Item>(route);
    printReply(flags, { items, nextCursor: null }, () => lines(items));
  });
}

function withConfig(text: string | number, change: Change | null, configured: ControlValue): string {
  return change ? `${text} (config: ${formatControl(configured)})` : String(text);
}

function inUse(used: number | null, limit: ControlValue): string {
  return limit === null ? "-" : `${used} of ${formatControl(limit)}`;
}

function limitCells(of: LimitsView, unit = ""): string[] {
  const atOnce = inUse(of.concurrencyUsed, of.concurrency) + (of.concurrency ? unit : "");
  return [
    withConfig(atOnce, of.concurrencyChange, of.configuredConcurrency),
    withConfig(inUse(of.rateLimitUsed, of.rateLimit), of.rateLimitChange, of.configuredRateLimit),
  ];
}

function drain({ drainMs, capped }: QueueView): string {
  if (drainMs === null) return "unknown";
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
  return [
    ...table([
      [
        "QUEUE",
        "STATE",
        "READY",
        "PREFETCHED",
        "RUNNING",
        "OLDEST",
        "DRAINS IN",
        "PREFETCH",
        "AT ONCE",
        "RATE",
      ],
      ...items.map((queue) => [
        queue.name,
        queue.paused ? "paused" : "active",
        `${queue.ready}${queue.capped ? "+" : ""}`,
        queue.prefetched,
        queue.running,
        queue.oldestAgeMs ? formatDuration(queue.oldestAgeMs) : "-",
        drain(queue),
        withConfig(queue.prefetch, queue.prefetchChange, queue.configuredPrefetch),
        ...limitCells(queue),
      ]),
    ]),
    ...(reasons.length > 0 ? ["", ...table([["QUEUE", "WAITING", "IDLE WORKERS", "WHY"], ...reasons])] : []),
  ];
}

export function queues(flags: Flags): Promise<void> {
  return list(flags, "GET /queues", queueTable);
}

export function tasks(flags: Flags): Promise<void> {
  return list<TaskView>(flags, "GET /tasks", (items) =>
    table([
      ["TASK", "STATE", "QUEUE", "PRIORITY", "NODES", "AT ONCE", "RATE"],
      ...items.map((task) => [
        task.name,
        task.paused ? "paused" : "active",
        task.queue,
        task.priority,
        task.nodes,
        ...limitCells(task, task.concurrencyKey ? ` per ${task.concurrencyKey}` : ""),
      ]),
    ]),
  );
}

export function pools(flags: Flags): Promise<void> {
  return list<PoolView>(flags, "GET /pools", (items) =>
    table([
      ["POOL", "WORKERS", "BURST", "JOBS PER WORKER", "QUEUES"],
      ...items.map((pool) => [
        pool.name,
        withConfig(pool.workers, pool.workersChange, pool.configuredWorkers),
        withConfig(pool.burst, pool.burstChange, pool.configuredBurst),
        pool.jobsPerWorker,
        pool.queues.join(", ") || "-",
      ]),
    ]),
  );
}

export function overrides(flags: Flags): Promise<void> {
  return list<OverrideView>(flags, "GET /overrides", (items) =>
    table([
      ["KIND", "NAME", "SETTING", "VALUE", "CONFIG", "BY", "AT"],
      ...items.map(({ kind, name, setting, value, configured, by, at }) => [
        kind,
        name,
        setting,
        formatControl(value, setting),
        formatControl(configured, setting),
        by,
        at,
      ]),
    ]),
  );
}

export function engine(flags: Flags): Promise<void> {
  return withApi(flags, async (api) => {
    const view = await api.call<EngineView>("GET /engine");
    if (flags.json) return printJson(view);
    const limit = withConfig(
      formatControl(view.maxRunning),
      view.maxRunningChange,
      view.configuredMaxRunning,
    );
    print(engineStateLines(view));
    print(
      table([
        ["RUNNING OR PREFETCHED", "MAX RUNNING"],
        [view.maxRunningUsed, limit],
      ]),
    );
  });
}
