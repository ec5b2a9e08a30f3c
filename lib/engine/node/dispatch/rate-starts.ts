import type { Sql } from "../../../../db/connection";
import { Batcher } from "../../../runtime/batcher";
import { closeRateUses, covers, keyKind, type ClaimedJob, type Limit, type RateUse } from "../../store";

interface OpenClaim {
  limits: readonly Limit[];
  unsettled: Map<string, ClaimedJob>;
  started: ClaimedJob[];
  /** By task and key, of those with a rate limit for each key. */
  byKey: Map<string, RateUse>;
}

export function rateUsesOf(claim: string, limits: readonly Limit[], jobs: readonly ClaimedJob[]): RateUse[] {
  return limits.map((limit) => ({ ...limit, claim, count: jobs.filter((job) => covers(limit, job)).length }));
}

const keyId = ({ task, ratedKey }: ClaimedJob): string => `${task}\0${ratedKey}`;

/** Follows the jobs claimed under rate limits, and tells the database once each claim's have all started or gone back. */
export class RateStarts {
  readonly writer: Batcher<RateUse>;
  private readonly open = new Map<string, OpenClaim>();
  private readonly closing = new Set<RateUse>();

  constructor(sql: Sql) {
    const write = async (uses: RateUse[]): Promise<void> => {
      await closeRateUses(sql, uses);
      for (const use of uses) this.closing.delete(use);
    };
    // A fault needs no word of its own: outcomes are failing too, and until the write the starts count in full.
    this.writer = new Batcher({
      parallel: 1,
      maxItems: 1000,
      maxWeight: 1,
      weigh: () => 0,
      write,
      onFault() {},
    });
  }

  /** The claims that the database still has as open. */
  get claims(): string[] {
    return [...this.open.keys(), ...[...this.closing].map((use) => use.claim)];
  }

  follow(claim: string, limits: readonly Limit[], jobs: readonly ClaimedJob[]): void {
    if (jobs.length === 0) return;
    const byKey = new Map<string, RateUse>();
    for (const job of jobs)
      if (job.ratedKey !== undefined)
        byKey.set(keyId(job), { claim, kind: keyKind(job.task), name: job.ratedKey, count: 0 });
    this.open.set(claim, {
      limits,
      unsettled: new Map(jobs.map((job) => [job.id, job])),
      started: [],
      byKey,
    });
  }

  /** Only the first word on a job counts. */
  settle({ id, claim }: { id: string; claim: string }, started: boolean): void {
    const open = this.open.get(claim);
    const job = open?.unsettled.get(id);
    if (!open || !job) return;
    open.unsettled.delete(id);
    if (started) open.started.push(job);
    const ofKey = job.ratedKey === undefined ? undefined : open.byKey.get(keyId(job));
    if (started && ofKey) ofKey.count += 1;
    if (open.unsettled.size > 0) return;
    this.open.delete(claim);
    for (const use of [...rateUsesOf(claim, open.limits, open.started), ...open.byKey.values()]) {
      this.closing.add(use);
      this.writer.add(use);
    }
  }
}
