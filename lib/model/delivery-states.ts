/**
 * `missed` was overdue when a node came to it, or was stopped by a pause. `skipped` would have overlapped the run
 * before it or replaced a newer report's file, or had nothing to send.
 */
export const DELIVERY_STATES = ["pending", "delivered", "failed", "missed", "skipped"] as const;
export type DeliveryState = (typeof DELIVERY_STATES)[number];

/** What made a delivery's record: its schedule, on time or after downtime, or an operator. */
export const DELIVERY_ORIGINS = ["schedule", "catch-up", "run-now", "backfill"] as const;
export type DeliveryOrigin = (typeof DELIVERY_ORIGINS)[number];

/** What becomes of an occurrence on a day off: it is left out, or moves to the nearest working day on one side. */
export const ON_HOLIDAYS = ["skip", "before", "after"] as const;
export type OnHoliday = (typeof ON_HOLIDAYS)[number];

/** Which overdue occurrences run after downtime. */
export const CATCH_UPS = ["latest", "all", "none"] as const;
export type CatchUp = (typeof CATCH_UPS)[number];
