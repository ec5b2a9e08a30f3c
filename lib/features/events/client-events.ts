import type { Sql } from "../../../db/connection";
import { messageOf, SignalboxError } from "../../model/errors";
import { createLog } from "../../runtime/logger";
import type { EventCounts } from "./collector/event-counts";
import { startCollector, type RunningCollector } from "./collector/start-collector";
import { NO_JOB, trackedLine } from "./event-line";
import { readRefusals, type Refusals } from "./storage/refusals";

export interface ClientEvents {
  track(name: string, data?: unknown): void;
  flush(): Promise<void>;
  close(): Promise<void>;
}

function latestCause({ drops, unclear }: EventCounts): string {
  const given = [...unclear.values()].map(({ at, error }) => ({ at, cause: "write-failed", detail: error }));
  const all = [...[...drops].map(([cause, each]) => ({ ...each, cause })), ...given];
  const latest = all.sort((a, b) => b.at - a.at)[0];
  return [latest?.cause, latest?.detail].filter(Boolean).join(": ");
}

/** `box.track` and `box.flush`. A client has no collector until it tracks. */
export function clientEvents(sql: () => Sql): ClientEvents {
  const log = createLog("signalbox");
  let running: RunningCollector | undefined;
  let told = { lost: 0, refused: 0 };
  let refusals: Refusals = { count: 0, detail: null };
  let closed = false;
  let warned = false;

  function warnOnce(message: string): void {
    if (!warned) log.warn(message);
    warned = true;
  }

  async function store({ id, collector, moveOwn, sync }: RunningCollector): Promise<void> {
    const flushed = await collector.flushUnlessOutage();
    if ("outage" in flushed) {
      throw new SignalboxError(
        "unavailable",
        `The database is not taking events (${flushed.outage}). They stay buffered until it does, so do not track them again.`,
      );
    }
    try {
      await sync();
      await moveOwn();
      const found = await readRefusals(sql(), id);
      if (found.count > refusals.count) refusals = found;
    } catch {
      // Staged events are safe, so a failed move is not the caller's concern.
    }
  }

  return {
    track(name, data): void {
      if (closed) return warnOnce("An event was dropped: track was called after close");
      const { collector } = (running ??= startCollector({ sql, kind: "client", log }));
      try {
        collector.add(trackedLine(NO_JOB, name, data));
      } catch (error) {
        collector.drop("invalid", 1, messageOf(error));
        warnOnce(`An event was dropped: ${messageOf(error)}`);
      }
    },

    async flush(): Promise<void> {
      if (!running) return;
      // Taken now, so that each of several calls at once hears of a loss.
      const known = told;
      await (closed ? running.stop() : store(running));
      const { counts } = running.collector;
      told = { lost: counts.tellLosses(), refused: refusals.count };
      const [lost, refused] = [told.lost - known.lost, told.refused - known.refused];
      if (lost + refused === 0) return;
      const what = lost + refused === 1 ? "1 event was" : `${lost + refused} events were`;
      const cause = lost > 0 ? latestCause(counts) : `refused-by-table: ${refusals.detail}`;
      throw new SignalboxError(
        lost > 0 ? "unavailable" : "invalid",
        `${what} dropped since the last flush (${cause})`,
      );
    },

    async close(): Promise<void> {
      closed = true;
      await running?.stop();
    },
  };
}
