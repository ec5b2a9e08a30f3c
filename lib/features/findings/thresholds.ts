import type { Settings } from "../../config/settings";

export type Thresholds = Record<
  "stuckAtLeast" | "starvedAfter" | "stalledAfter" | "strandedAfter" | "exhaustedAfter" | "unservedAfter",
  number
>;

/** None is longer than `stuckAfter` unless it is set, so that one setting makes all of them quick. */
export function thresholdsOf({ engine: { stuckAfter, findings } }: Settings): Thresholds {
  const atMost = (ms: number): number => Math.min(stuckAfter, ms);
  return {
    stuckAtLeast: findings.stuckAtLeast ?? atMost(20_000),
    starvedAfter: findings.starvedAfter ?? atMost(20_000),
    stalledAfter: findings.stalledAfter ?? atMost(60_000),
    strandedAfter: findings.strandedAfter ?? atMost(5000),
    exhaustedAfter: findings.exhaustedAfter ?? atMost(5000),
    unservedAfter: findings.unservedAfter ?? atMost(10_000),
  };
}

/** After an outage, how long nodes are given to renew their leases before their silence means anything. */
export function settleMs({ engine }: Settings): number {
  return engine.lease / 2;
}
