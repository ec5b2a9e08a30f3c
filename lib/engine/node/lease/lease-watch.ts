import type { NodeLease } from "../../store";

/**
 * Times other nodes' leases on this host's monotonic clock, since the database's may step. A lease has ended once the
 * same renewal has been seen for its whole length: its node counts from before that renewal was stored.
 */
export class LeaseWatch {
  private seen = new Map<string, { renewal: string; since: number }>();

  /** `leases` were read between two monotonic times. `nextInMs` is the wait until another of them could end. */
  observe(
    leases: readonly NodeLease[],
    sentAt: number,
    receivedAt: number,
  ): { ended: NodeLease[]; nextInMs: number } {
    const before = this.seen;
    this.seen = new Map();
    const ended: NodeLease[] = [];
    let nextInMs = Infinity;
    for (const lease of leases) {
      const { id, renewal, leaseMs } = lease;
      const last = before.get(id);
      const since = last?.renewal === renewal ? last.since : receivedAt;
      this.seen.set(id, { renewal, since });
      if (leaseMs === 0 || sentAt - since >= leaseMs) ended.push(lease);
      else nextInMs = Math.min(nextInMs, since + leaseMs - receivedAt);
    }
    return { ended, nextInMs };
  }
}
