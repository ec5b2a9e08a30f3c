import type { Sql } from "../../../../db/connection";
import { monotonic, type DatabaseClock } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import { startLoop, type Loop } from "../../../runtime/loop";
import { endBackends, nodeBackend } from "../../store";
import { renewNode, type NodeIdentity } from "./node-row";

// Shares of the lease, counted from the sending of the last renewal that succeeded. The node ends its attempts at
// the first. The watchdogs do at the second, in case the node itself is frozen. Others rescue after the whole.
const NODE_SHARE = 0.85;
const WATCHDOG_SHARE = 0.92;

export interface LeaseParts {
  /** The reserved connection, on which nothing slow runs. */
  sql: Sql;
  log: Log;
  clock: DatabaseClock;
  node: NodeIdentity;
  leaseMs: number;
  /** When the statement that registered the node was sent. */
  grantedAt: number;
  onRenewed(): void;
  onLapsed(): void;
}

/** A node's right to run jobs. It is timed on the monotonic clock, so it ends here before it ends in the database. */
export class Lease {
  private readonly loop: Loop;
  private renewedAt: number;
  private inContactSince: number;
  private timer: NodeJS.Timeout | undefined;
  private lapsed = false;

  constructor(private readonly parts: LeaseParts) {
    this.renewedAt = this.inContactSince = parts.grantedAt;
    this.watch();
    const intervalMs = Math.min(parts.leaseMs / 6, 1000);
    this.loop = startLoop({ name: "renew the lease", intervalMs, log: parts.log, pass: () => this.renew() });
  }

  get held(): boolean {
    return monotonic() < this.renewedAt + NODE_SHARE * this.parts.leaseMs;
  }

  get watchdogDeadline(): number {
    return this.renewedAt + WATCHDOG_SHARE * this.parts.leaseMs;
  }

  /** After an outage every lease has ended. The others get one lease to renew theirs before they count as lost. */
  get mayRescue(): boolean {
    return this.held && this.renewedAt - this.inContactSince >= this.parts.leaseMs;
  }

  async stop(): Promise<void> {
    await this.loop.stop();
    clearTimeout(this.timer);
  }

  private async renew(): Promise<void> {
    const { sql, node, leaseMs, clock } = this.parts;
    const fail = (error: unknown): never => {
      this.inContactSince = Infinity;
      throw error;
    };
    // No job runs without the lease, so a transaction that a worker has open was cut off, and may hold locks.
    if (this.lapsed) await endBackends(sql, nodeBackend(node.id)).catch(fail);
    const sentAt = monotonic();
    const databaseMs = await renewNode(sql, node, leaseMs).catch(fail);
    clock.observe(sentAt, databaseMs, monotonic());
    // The timer may not have had its turn, if this process was frozen.
    if (!this.held) this.lapse();
    const gapMs = monotonic() - this.renewedAt;
    if (this.inContactSince === Infinity || gapMs > leaseMs / 2) this.inContactSince = monotonic();
    this.renewedAt = sentAt;
    this.lapsed &&= !this.held;
    this.watch();
    this.parts.onRenewed();
  }

  private watch(): void {
    clearTimeout(this.timer);
    const leftMs = this.renewedAt + NODE_SHARE * this.parts.leaseMs - monotonic();
    this.timer = setTimeout(() => (this.held ? this.watch() : this.lapse()), leftMs + 1);
  }

  private lapse(): void {
    if (!this.lapsed) this.parts.onLapsed();
    this.lapsed = true;
  }
}
