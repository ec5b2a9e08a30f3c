import type { Sql } from "../../../../db/connection";
import { Batcher } from "../../../runtime/batcher";
import { closeRateUses, covers, type ClaimedJob, type Limit, type RateUse } from "../../store";

interface OpenClaim {
  limits: readonly Limit[];
  unsettled: Map<string, ClaimedJob>;
  started: ClaimedJob[];
}

export function rateUsesOf(claim: string, limits: readonly Limit[], jobs: readonly ClaimedJob[]): RateUse[] {
  return limits.map((limit) => ({ ...limit, claim, count: jobs.filter((job) => covers(limit, job)).length }));
}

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
    if (jobs.length > 0)
      this.open.set(claim, { limits, unsettled: new Map(jobs.map((job) => [job.id, job])), started: [] });
  }

  /** Only the first word on a job counts. */
  settle({ id, claim }: { id: string; claim: string }, started: boolean): void {
    const open = this.open.get(claim);
    const job = open?.unsettled.get(id);
    if (!open || !job) return;
    open.unsettled.delete(id);
    if (started) open.started.push(job);
    if (open.unsettled.size > 0) return;
    this.open.delete(claim);
    for (const use of rateUsesOf(claim, open.limits, open.started)) {
      this.closing.add(use);
      this.writer.add(use);
    }
  }
}
