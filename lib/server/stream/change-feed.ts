import type { Sql } from "../../../db/connection";
import { isUnreachable } from "../../../db/faults";
import { listen, type Topic } from "../../../db/notifications";
import type { Log } from "../../runtime/logger";
import { startLoop } from "../../runtime/loop";
import type { Service } from "../../runtime/service";
import { HEARTBEAT_MS, RESOURCES, type Resource, type StreamEvents } from "./model";
import { changedResources, readPulse, type ChangeSignal, type Pulse } from "./read-pulse";

const QUIET_POLL_MS = 150;
/** After a change, so that a busy system has browsers refetch twice a second and no more. */
const BUSY_POLL_MS = 500;
/** The pulse can miss a change, such as a transaction that commits after a younger one. */
const REFRESH_ALL_MS = 5000;

interface Subscriber {
  send<Name extends keyof StreamEvents>(name: Name, data: StreamEvents[Name]): void;
  close(): void;
}

interface FeedOptions {
  databaseUrl: string;
  sql: Sql;
  log: Log;
  /** The features' own. */
  signals: readonly ChangeSignal[];
  /** Told of a change before subscribers are. */
  reads: { forget(resources: readonly Resource[]): void };
}

/** Tells subscribers what to refetch. One poller serves them all, and runs only while there are any. */
export class ChangeFeed implements Service {
  private readonly subscribers = new Set<Subscriber>();
  private poller: Poller | undefined;
  private stopped = false;

  constructor(private readonly options: FeedOptions) {}

  /** Returns the way to leave. */
  subscribe(subscriber: Subscriber): () => void {
    if (this.stopped) subscriber.close();
    else this.add(subscriber);
    return () => {
      if (this.subscribers.delete(subscriber) && this.subscribers.size === 0) void this.rest();
    };
  }

  stop(): Promise<void> {
    this.stopped = true;
    this.subscribers.forEach((each) => each.close());
    this.subscribers.clear();
    return this.rest();
  }

  private add(subscriber: Subscriber): void {
    this.subscribers.add(subscriber);
    this.poller ??= startPoller(this.options, (name, data) => {
      if ("resources" in data) this.options.reads.forget(data.resources);
      this.subscribers.forEach((each) => each.send(name, data));
    });
    const status = this.poller.status();
    if (status) subscriber.send("status", status);
  }

  private async rest(): Promise<void> {
    const stopping = this.poller?.stop();
    this.poller = undefined;
    await stopping;
  }
}

interface Poller extends Service {
  /** Nothing until the first poll has ended. */
  status(): StreamEvents["status"] | undefined;
}

function startPoller({ databaseUrl, sql, log, signals }: FeedOptions, broadcast: Subscriber["send"]): Poller {
  let database: "up" | "down" | undefined;
  let since: string | null = null;
  let clockOffsetMs = 0;
  let last: Pulse | undefined;
  let refreshAllAt = 0;

  const now = (): string => new Date(Date.now() + clockOffsetMs).toISOString();
  const status: Poller["status"] = () => database && { database, since, now: now() };

  function announce(): void {
    const current = status();
    if (current) broadcast("status", current);
  }

  function mark(state: "up" | "down"): void {
    if (state === database) return;
    database = state;
    since = state === "down" ? now() : null;
    last = undefined;
    announce();
  }

  async function pass(): Promise<number> {
    const pulse = await readPulse(sql, signals, last).catch((error: unknown) => {
      if (isUnreachable(error)) mark("down");
      throw error;
    });
    clockOffsetMs = pulse.now.getTime() - Date.now();
    mark("up");

    const before = performance.now() < refreshAllAt ? last : undefined;
    if (!before) refreshAllAt = performance.now() + REFRESH_ALL_MS;
    const resources = before ? changedResources(before, pulse, signals) : [...RESOURCES];
    last = pulse;
    if (!resources.length) return QUIET_POLL_MS;
    broadcast("change", { resources, now: now() });
    return BUSY_POLL_MS;
  }

  const loop = startLoop({ name: "watch the database for changes", intervalMs: BUSY_POLL_MS, log, pass });
  // The pulse sees new jobs and commands for itself. The next pass is soon enough for the rest.
  const onTopic = (topic: Topic): void => {
    if (topic === "changes" || topic === "settings" || topic === "schedules") refreshAllAt = 0;
  };
  const listener = listen(databaseUrl, onTopic, log);
  const heartbeat = setInterval(announce, HEARTBEAT_MS);
  return {
    status,
    async stop(): Promise<void> {
      clearInterval(heartbeat);
      await Promise.all([loop.stop(), listener.stop()]);
    },
  };
}
