import { hostname } from "node:os";
import { isDeepStrictEqual } from "node:util";
import type { Sql } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { Log } from "../../../runtime/logger";
import { startLoop } from "../../../runtime/loop";
import { oneAtATime } from "../../../runtime/one-at-a-time";
import type { Service } from "../../../runtime/service";
import { DEFAULT_EVENT_SETTINGS, readEventSettings } from "../event-settings";
import type { CollectorKind } from "../model/collector";
import type { EventSettings } from "../model/config";
import { moveEvents } from "../storage/move-events";
import { startMover } from "../storage/mover";
import { canBeWaitedOut, eventTransaction, isBadEvent, stageFlush } from "../storage/staging";
import { Collector } from "./collector";
import type { Sink } from "./flush-writer";
import { StatusWriter } from "./status-writer";
import { realTimer } from "./timer";

export interface CollectorOptions {
  /** Its process's pool. It opens no connections of its own. */
  sql(): Sql;
  kind: CollectorKind;
  /** By default its kind, host and process id. */
  name?: string;
  log: Log;
  /** Where the settings in force are known already. Otherwise it reads them from the database. */
  settings?(): EventSettings;
}

export interface RunningCollector extends Service {
  readonly id: string;
  readonly collector: Collector;
  /** Takes up the settings in force, and brings its row in the database up to date. */
  sync(): Promise<void>;
  /** Syncs only if its row is out of date. */
  catchUp(): Promise<void>;
  /** Moves what it has staged into the event table, without waiting for a mover. */
  moveOwn(): Promise<unknown>;
}

const IDLE_MS = 1000;
const BUSY_MS = 400;
const LEAST_GAP_MS = 200;
const LAST_FLUSH_MS = 8000;
const LAST_STATUS_MS = 2000;

/** Runs a collector on the real clock and database. A node's or a console's comes with a mover. */
export function startCollector(options: CollectorOptions): RunningCollector {
  const { sql, kind, log, name = `${kind} ${hostname()}:${process.pid}` } = options;
  const status = new StatusWriter(sql, kind, name);
  const sink: Sink = {
    isBadEvent,
    isOutage: canBeWaitedOut,
    async write(flush, lines): Promise<void> {
      const source = await status.source();
      await eventTransaction(sql(), (tx) => stageFlush(tx, source, flush, lines));
    },
  };
  const collector = new Collector({
    settings: options.settings?.() ?? DEFAULT_EVENT_SETTINGS,
    timer: realTimer,
    sink,
    onChange: (): void => loop.wake(),
  });
  let stopped = false;
  let syncedAt = -Infinity;

  const sync = oneAtATime(async () => {
    syncedAt = monotonic();
    if (kind === "client" && !stopped && !status.isDue(collector)) return;
    const settings = options.settings?.() ?? (await readEventSettings(sql()));
    if (!isDeepStrictEqual(settings, collector.settings)) collector.configure(settings);
    if (stopped || status.isDue(collector)) await status.write(collector, stopped);
  });

  let lastSync: Promise<void> | undefined;
  const loop = startLoop({
    name: "report on the event buffers",
    intervalMs: IDLE_MS,
    log,
    // Only events that wait to be written keep an application's process alive.
    unref: true,
    async pass(): Promise<number> {
      const early = syncedAt + LEAST_GAP_MS - monotonic();
      if (early <= 0) lastSync = sync();
      // A pass that comes too early fails as the last did, or the loop would log that the database is back.
      await lastSync;
      if (early > 0) return early;
      return collector.empty ? IDLE_MS : BUSY_MS;
    },
  });

  const settings = (): EventSettings => collector.settings;
  const mover =
    kind === "client" ? undefined : startMover({ sql: sql(), log, settings, now: () => status.clock.at() });
  const moveOwn = oneAtATime(() =>
    moveEvents(sql(), { aggregate: settings().aggregationEnabled, collectorId: status.id }),
  );

  const catchUp = async (): Promise<void> => (status.isBehind(collector) ? sync() : undefined);

  async function shutDown(): Promise<void> {
    // Not waited for: a pass that hangs on the database ends when the pool is closed.
    void Promise.all([loop.stop(), mover?.stop()]);
    collector.writer.close();
    await within(LAST_FLUSH_MS, collector.flush());
    collector.writer.abandon("The process was stopped before the database answered");
    await collector.flush();
    stopped = true;
    // What stays staged is safe, and the next mover's.
    const steps = [sync(), collector.counts.flushed > 0 && moveOwn()];
    await within(LAST_STATUS_MS, Promise.allSettled(steps));
    const lost = collector.counts.dropped + collector.counts.unclearEvents;
    if (lost > 0) log.warn(`Of ${collector.counts.accepted} events tracked here, ${lost} were dropped`);
  }

  let stopping: Promise<void> | undefined;
  return { id: status.id, collector, sync, catchUp, moveOwn, stop: () => (stopping ??= shutDown()) };
}
