import type { Queryable } from "../../db/connection";
import type { Count } from "../model/api/common";

// What a feature says of itself in the metrics, the Overview and a release. These parts are declared here, and not by
// the features that take them, so that either side can be removed without an edit to the other.

declare module "../runtime/feature" {
  interface FeatureParts {
    gauges(sql: Queryable): Promise<Gauge[]>;
    overview(sql: Queryable): Promise<OverviewPart>;
    release: ReleasePart;
  }
}

/** No gauge reads more index entries than this, so that a scrape is cheap at any size. */
export const GAUGE_CAP = 100_000;
/** The same for the counts that people read. */
export const COUNT_CAP = 10_000;

/** Samples with the same labels add up. */
export type Sample = [labels: Record<string, string>, value: number];

export interface Gauge {
  /** After `signalbox_`. */
  name: string;
  help: string;
  samples: Sample[];
}

export interface OverviewPart {
  counts?: Partial<Record<"failedDeliveries" | "missedDeliveries", Count>>;
  switchedOff: {
    kind: "rule" | "subscription";
    name: string;
    id: string | null;
    state: "paused" | "held" | "inactive";
    by: string | null;
    since: Date | null;
  }[];
}

/** A release ends the hold on a database that is a copy, or that has been restored. */
export interface ReleasePart {
  /** What a release would set going or drop, in figures and in sentences. */
  preview?(sql: Queryable): Promise<{
    counts: { deliveries?: Count; subscriptions?: Count; droppedAlerts?: number };
    effects: string[];
  }>;
  /** Drops what belongs to the original, in the release's transaction. */
  forgetOriginal?(tx: Queryable): Promise<unknown>;
}
