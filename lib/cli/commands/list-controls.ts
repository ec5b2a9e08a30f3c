import type { Sql } from "../../../db/connection";
import type { Change } from "../../model/api/common";
import type { LimitsView } from "../../model/api/controls";
import type { QueueView } from "../../model/api/queues";
import { formatControl, type ControlValue } from "../../model/controls";
import { formatDuration } from "../../model/duration";
import { getEngine } from "../../operations/controls/engine";
import { getOverrides } from "../../operations/controls/overrides";
import { getPools } from "../../operations/nodes/pools";
import { getQueues } from "../../operations/queues/get-queues";
import { getTasks } from "../../operations/queues/get-tasks";
import type { DatabaseFlags } from "../flags";
import { print, printJson, table } from "../print";
import { withDatabase } from "../with-database";

type Flags = DatabaseFlags & { json?: boolean };

function list<Item>(
  flags: Flags,
  read: (sql: Sql) => Promise<Item[]>,
  lines: (items: Item[]) => string[],
): Promise<void> {
  return withDatabase(flags, async (sql) => {
    const items = await read(sql);
    if (flags.json) printJson({ items, nextCursor: null });
    else print(lines(items));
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

export function queues(flags: Flags): Promise<void> {
  return list(flags, getQueues, (items) => {
    const reasons = items.flatMap(({ name, waitingFor }) =>
      waitingFor.map(({ count, capped, idleWorkers, reason, message }) => [
        ...[name, `${count}${capped ? "+" : ""}`, idleWorkers],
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
      ...(reasons.length > 0
        ? ["", ...table([["QUEUE", "WAITING", "IDLE WORKERS", "WHY"], ...reasons])]
        : []),
    ];
  });
}

export function tasks(flags: Flags): Promise<void> {
  return list(flags, getTasks, (items) =>
    table([
      ["TASK", "STATE", "QUEUE", "PRIORITY", "NODES", "AT ONCE", "RATE"],
      ...items.map((task) => [
        ...[task.name, task.paused ? "paused" : "active", task.queue, task.priority, task.nodes],
        ...limitCells(task, task.concurrencyKey ? ` per ${task.concurrencyKey}` : ""),
      ]),
    ]),
  );
}

export function pools(flags: Flags): Promise<void> {
  return list(flags, getPools, (items) =>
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
  return list(flags, getOverrides, (items) =>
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
  return withDatabase(flags, async (sql) => {
    const view = await getEngine(sql);
    if (flags.json) return printJson(view);
    const limit = withConfig(
      formatControl(view.maxRunning),
      view.maxRunningChange,
      view.configuredMaxRunning,
    );
    print(
      table([
        ["RUNNING OR PREFETCHED", "MAX RUNNING"],
        [view.maxRunningUsed, limit],
      ]),
    );
  });
}
