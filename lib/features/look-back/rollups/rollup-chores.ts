import type { Queryable } from "../../../../db/connection";
import { QUEUE_SAMPLE_SECONDS } from "../../../../db/schema/samples";
import type { Log } from "../../../runtime/logger";
import { startLoop } from "../../../runtime/loop";
import type { Service } from "../../../runtime/service";
import { derivePeaks } from "./derive-peaks";
import { foldStats } from "./fold";
import { pruneRollups } from "./prune";
import { sampleQueues } from "./queue-samples";

const CATCH_UP_MS = 50;

/** Nodes and consoles both run these, so that the charts go on while either kind is down. */
export function startRollupChores(sql: Queryable, log: Log): Service {
  const untilDone = (batch: (sql: Queryable) => Promise<boolean>) => async (): Promise<number | void> =>
    (await batch(sql)) ? CATCH_UP_MS : undefined;
  const loops = [
    // Under the width of a moment, so that none is passed over.
    { name: "sample the queues", intervalMs: QUEUE_SAMPLE_SECONDS * 800, pass: () => sampleQueues(sql) },
    { name: "fold task statistics", intervalMs: 5000, pass: untilDone(foldStats) },
    { name: "derive past peaks", intervalMs: 600_000, pass: untilDone(derivePeaks) },
    { name: "delete old rollups", intervalMs: 600_000, pass: untilDone(pruneRollups) },
  ].map((loop) => startLoop({ ...loop, log }));
  return { stop: async () => void (await Promise.all(loops.map((loop) => loop.stop()))) };
}
