import { setTimeout as delay } from "node:timers/promises";
import type { Sql } from "../../../db/connection";
import { NO_JOB, startCollector, trackedLine, type RunningCollector } from "../../features/events";
import { createLog } from "../../runtime/logger";

const TRICKLE_MS = 1500;
const BURST = 250;
const log = createLog("kiosk");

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

/** An application with a collector of its own, so that the desk's events do not disturb its rhythm. */
export class Kiosk {
  /** What it is sending, if anything. */
  sending: string | null = null;
  private events: RunningCollector | undefined;
  private stopping: AbortController | undefined;

  constructor(private readonly sql: Sql) {}

  start(): void {
    this.stopping?.abort();
    const { signal } = (this.stopping = new AbortController());
    // It stays between drills, so that its flushes stay in view.
    this.events ??= startCollector({ sql: () => this.sql, kind: "client", name: "client kiosk", log });
    this.sending = "Sending a lone event";
    play(this.events, signal, (part) => (this.sending = part))
      .catch((error: unknown) => signal.aborted || log.warn(`Stopped sending: ${String(error)}`))
      .finally(() => signal.aborted || (this.sending = null));
  }

  async stop(): Promise<void> {
    const { events } = this;
    [this.events, this.sending] = [undefined, null];
    this.stopping?.abort();
    await events?.stop();
  }
}
