import type { TendPlace } from "../leftovers/tend";
import type { FindingKind } from "../model/api";

/** What one pass hands to the next, which may run in another process. Times are on the database's clock. */
export interface WatchState {
  /** How the last turn of the upkeep of leftovers ended. */
  tending?: { place?: TendPlace; busy: boolean };
  passes: number;
  passedAt: number;
  /** How long after it the next pass was to come. */
  intervalMs: number;
  /** When the present unbroken run of passes began. */
  watchedSince: number;
  /** Causes that have been seen and have no finding yet. */
  pending: { cause: string; kind: FindingKind; since: number }[];
  /** Detectors whose last run failed, and when each is tried again. */
  failing: Partial<Record<FindingKind, number>>;
  memory: Record<string, unknown>;
}

export function firstState(): WatchState {
  return { passes: 0, passedAt: 0, intervalMs: 0, watchedSince: 0, pending: [], failing: {}, memory: {} };
}
