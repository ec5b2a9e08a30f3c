/** The first segment of an API path. A `change` event names those whose replies may have changed. */
export const RESOURCES = [
  "overview",
  "findings",
  "series",
  "look-back",
  "jobs",
  "transactions",
  "messages",
  "nodes",
  "pools",
  "queues",
  "tasks",
  "engine",
  "overrides",
  "rules",
  "reports",
  "subscriptions",
  "deliveries",
  "calendars",
  "shared-schedules",
  "check-ins",
  "events",
  "collectors",
  "bulk",
  "alerts",
  "audit",
  "session",
  "sessions",
  "users",
  "tokens",
  "drills",
] as const;
export type Resource = (typeof RESOURCES)[number];

/** A stream that has been silent for much longer than this is dead. */
export const HEARTBEAT_MS = 5000;

/** The events of GET /stream, by name. `now` is the database's clock, for durations that tick. */
export interface StreamEvents {
  /** Sent first, as every heartbeat, and when the database is lost or back. `since` is when it was lost. */
  status: { database: "up" | "down"; since: string | null; now: string };
  change: { resources: Resource[]; now: string };
}

/**
 * With this request header, a GET may be answered by another caller's read, if that began fewer milliseconds ago than
 * it says and no change has been seen since. Without it, every read is made afresh.
 */
export const MAX_AGE_HEADER = "signalbox-max-age";
