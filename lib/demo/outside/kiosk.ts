import { setTimeout as delay } from "node:timers/promises";
import type { Sql } from "../../../db/connection";
import { NO_JOB, startCollector, trackedLine, type RunningCollector } from "../../features/events";
import { createLog } from "../../runtime/logger";
import type { Service } from "../../runtime/service";

/** An application with a collector of its own, so that the desk's events do not disturb its rhythm. */
export interface Kiosk extends Service {
  start(): void;
  /** What it is sending, if anything. */
  sending(): string | null;
}

const TRICKLE_MS = 1500;
const BURST = 250;

/** Each part ends when its events have been flushed, whether by the timer or by an operator. */
async function play(
  { collector, sync }: RunningCollector,
  signal: AbortSignal,
  announce: (part: string) => void,
): Promise<void> {
  const wait = (ms: number): Promise<void> => delay(ms, undefined, { signal });
  const track = (name: string, data: object): void => collector.add(trackedLine(NO_JOB, name, data));
  async function untilFlushed(): Promise<void> {
    while (!collector.empty) await wait(100);
  }
  // The drill's settings are committed just after it starts.
  await wait(1000);
  await sync();
  track("kiosk.lone", { screen: "welcome" });
  await untilFlushed();

  announce("Sending a trickle");
  await wait(2000);
  const { flushed } = collector.counts;
  for (let n = 1; collector.counts.flushed === flushed; n++) {
    track("kiosk.trickle", { n });
    await wait(TRICKLE_MS);
  }

  announce("Sending a burst");
  await wait(2000);
  for (let n = 1; n <= BURST; n++) track("kiosk.burst", { n });
  await untilFlushed();
}

export function createKiosk(sql: Sql): Kiosk {
  const log = createLog("kiosk");
  let run: { events: RunningCollector; stopping: AbortController } | undefined;
  let part: string | null = null;

  return {
    start(): void {
      run?.stopping.abort();
      // It stays between drills, so that its flushes stay in view.
      const events =
        run?.events ?? startCollector({ sql: () => sql, kind: "client", name: "client kiosk", log });
      const stopping = new AbortController();
      run = { events, stopping };
      part = "Sending a lone event";
      play(events, stopping.signal, (next) => (part = next))
        .catch((error: unknown) => stopping.signal.aborted || log.warn(`Stopped sending: ${String(error)}`))
        .finally(() => run?.stopping === stopping && (part = null));
    },
    sending: () => part,
    async stop(): Promise<void> {
      const last = run;
      [run, part] = [undefined, null];
      last?.stopping.abort();
      await last?.events.stop();
    },
  };
}
