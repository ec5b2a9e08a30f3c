import type * as z from "zod";
import type { Settings } from "../../config/settings";
import { findingSettingsSchema } from "./model/config";

type Derived =
  `${"starved" | "stalled" | "stranded" | "exhausted" | "unserved" | "blocked"}After` | "stuckAtLeast";

export type Thresholds = Omit<z.output<typeof findingSettingsSchema>, Derived> & Record<Derived, number>;

/** The config's `findings`. No derived threshold is longer than `stuckAfter`, so that one setting makes all of them quick. */
export function thresholdsOf({ engine }: Settings): Thresholds {
  const { stuckAfter, findings = findingSettingsSchema.parse({}) } = engine;
  const atMost = (ms: number): number => Math.min(stuckAfter, ms);
  return {
    ...findings,
    stuckAtLeast: findings.stuckAtLeast ?? atMost(20_000),
    starvedAfter: findings.starvedAfter ?? atMost(20_000),
    stalledAfter: findings.stalledAfter ?? atMost(60_000),
    strandedAfter: findings.strandedAfter ?? atMost(5000),
    exhaustedAfter: findings.exhaustedAfter ?? atMost(5000),
    blockedAfter: findings.blockedAfter ?? atMost(20_000),
    unservedAfter: findings.unservedAfter ?? atMost(10_000),
  };
}

/** After an outage, how long nodes are given to renew their leases before their silence means anything. */
export function settleMs({ engine }: Settings): number {
  return engine.lease / 2;
}
