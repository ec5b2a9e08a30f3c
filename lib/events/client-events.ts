import type { Sql } from "../../db/connection";
import { messageOf, SignalboxError } from "../model/errors";
import { createLog } from "../runtime/logger";
import { NO_JOB, trackedLine } from "./event-line";
import { startCollector, type RunningCollector } from "./start-collector";
import type { Tally } from "./tally";

export interface ClientEvents {
  track(name: string, data?: unknown): void;
  flush(): Promise<void>;
  close(): Promise<void>;
}

function latestCause({ drops, unclear }: Tally): string {
  const given = [...unclear.values()].map(({ at, error }) => ({ at, cause: "write-failed", detail: error }));
  const all = [...[...drops].map(([cause, each]) => ({ ...each, cause })), ...given];
  const latest = all.sort((a, b) => b.at - a.at)[0];
  return [latest?.cause, latest?.detail].filter(Boolean).join(": ");
}

/** `box.track` and `box.flush`. A client has no collector until it tracks. */
export function clientEvents(sql: () => Sql): ClientEvents {
  const log = createLog("signalbox");
  let running: RunningCollector | undefined;
  let lostBefore = 0;
  let closed = false;
  let warned = false;

  function warnOnce(message: string): void {
    if (!warned) log.warn(message);
    warned = true;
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
      if (!running || closed) return;
      const { collector, moveOwn, sync } = running;
      // Taken now, so that each of several calls at once hears of a loss.
      const known = lostBefore;
      await collector.flush();
      // Staged events are safe, so a failed move is not the caller's concern.
      await sync()
        .then(moveOwn)
        .catch(() => {});
      const { tally } = collector;
      lostBefore = tally.dropped + tally.unclearEvents;
      const lost = lostBefore - known;
      if (lost <= 0) return;
      const what = lost === 1 ? "1 event was" : `${lost} events were`;
      throw new SignalboxError("unavailable", `${what} dropped since the last flush (${latestCause(tally)})`);
    },

    async close(): Promise<void> {
      closed = true;
      await running?.stop();
    },
  };
}
