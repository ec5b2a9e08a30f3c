import type { Sql } from "../../../db/connection";
import { forgetOldFiles } from "../../destinations/file/written-files";
import type { Log } from "../../runtime/logger";
import { startLoop, type Loop } from "../../runtime/loop";
import { renewSchedules } from "./declared-schedules";
import { noteDroppedSchedules, stopDroppedSchedules, UNDECLARED_FOR_MS } from "./dropped-schedules";
import { expireDeliveries } from "./expire-deliveries";

const INTERVAL_MS = 30_000;

/** Removes deliveries that are past retention, and flags the config's schedules that no node has any more. */
export function startSubscriptionChores(
  sql: Sql,
  declared: readonly string[],
  retentionMs: () => number,
  log: Log,
): Loop {
  // After an outage no node has renewed its schedules, so each waits until the others have had time to.
  let inTouchSince: number | undefined;

  async function pass(): Promise<number> {
    const since = inTouchSince ?? performance.now();
    inTouchSince = undefined;
    await renewSchedules(sql, declared);
    await noteDroppedSchedules(sql);
    if (performance.now() - since > UNDECLARED_FOR_MS) await stopDroppedSchedules(sql);
    const more = (await expireDeliveries(sql, retentionMs())) || (await forgetOldFiles(sql, retentionMs()));
    inTouchSince = since;
    return more ? 0 : Math.min(INTERVAL_MS, retentionMs());
  }
  return startLoop({
    name: "remove old deliveries and flag dropped schedules",
    intervalMs: INTERVAL_MS,
    log,
    pass,
  });
}
