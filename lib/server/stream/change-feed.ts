import type { Sql } from "../../../db/connection";
import { isUnreachable } from "../../../db/faults";
import { listen } from "../../../db/notifications";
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

export interface Subscriber {
  send<Name extends keyof StreamEvents>(name: Name, data: StreamEvents[Name]): void;
  close(): void;
}

export interface ChangeFeed extends Service {
  /** Returns the way to leave. */
  subscribe(subscriber: Subscriber): () => void;
}

interface FeedOptions {
  databaseUrl: string;
  sql: Sql;
  log: Log;
  /** The features' own. */
  signals: readonly ChangeSignal[];
  /** Called before subscribers hear of a change. */
  onChange(resources: readonly Resource[]): void;
}

/** Tells subscribers what to refetch. One poller serves them all, and runs only while there are any. */
export function createChangeFeed(options: FeedOptions): ChangeFeed {
  const subscribers = new Set<Subscriber>();
  const broadcast: Subscriber["send"] = (name, data) => {
    if ("resources" in data) options.onChange(data.resources);
    subscribers.forEach((each) => each.send(name, data));
  };
  let poller: Poller | undefined;
  let stopped = false;

  async function rest(): Promise<void> {
    const stopping = poller?.stop();
    poller = undefined;
    await stopping;
  }

  return {
    subscribe(subscriber): () => void {
      if (stopped) subscriber.close();
      else {
        subscribers.add(subscriber);
        poller ??= startPoller(options, broadcast);
        const status = poller.status();
        if (status) subscriber.send("status", status);
      }
      return () => {
        if (subscribers.delete(subscriber) && subscribers.size === 0) void rest();
      };
    },
    stop(): Promise<void> {
      stopped = true;
      subscribers.forEach((each) => each.close());
      subscribers.clear();
      return rest();
    },
  };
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
    const pulse = await readPulse(sql, signals).catch((error: unknown) => {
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
  const listener = listen(
    databaseUrl,
    (topic) => {
      // The pulse sees new jobs and commands for itself. The next pass is soon enough for the rest.
      if (topic === "changes" || topic === "settings" || topic === "schedules") refreshAllAt = 0;
    },
    log,
  );
  const heartbeat = setInterval(announce, HEARTBEAT_MS);
  return {
    status,
    async stop(): Promise<void> {
      clearInterval(heartbeat);
      await Promise.all([loop.stop(), listener.stop()]);
    },
  };
}
