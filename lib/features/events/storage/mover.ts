import type { Sql } from "../../../../db/connection";
import type { Log } from "../../../runtime/logger";
import { startLoop } from "../../../runtime/loop";
import type { Service } from "../../../runtime/service";
import type { EventSettings } from "../model/config";
import { moveEvents } from "./move-events";

const SETTINGS_CHECK_MS = 1000;

/** Moves fall on multiples of the interval on the database's clock, so all movers and consoles agree on the next. */
export function nextMoveAt(now: number, { stagingInterval }: EventSettings): number {
  return (Math.floor(now / stagingInterval) + 1) * stagingInterval;
}

interface MoverParts {
  sql: Sql;
  log: Log;
  settings(): EventSettings;
  /** The database's time. */
  now(): number;
}

/** Every node and every console runs one, so that events arrive while either kind is down. */
export function startMover({ sql, log, settings, now }: MoverParts): Service {
  const stopping = new AbortController();
  let lastAt = now();

  async function pass(): Promise<number> {
    // The clock is set once the database has answered, which may be backwards.
    lastAt = Math.min(lastAt, now());
    if (now() >= nextMoveAt(lastAt, settings())) {
      const startedAt = now();
      await moveEvents(sql, { aggregate: settings().aggregationEnabled }, stopping.signal);
      lastAt = startedAt;
    }
    return Math.min(Math.ceil(nextMoveAt(lastAt, settings()) - now()) + 1, SETTINGS_CHECK_MS);
  }

  const loop = startLoop({ name: "move staged events", intervalMs: SETTINGS_CHECK_MS, log, pass });
  return {
    stop(): Promise<void> {
      stopping.abort();
      return loop.stop();
    },
  };
}
