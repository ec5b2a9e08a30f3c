import type { Sql } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import { startLoop, type Loop } from "../../../runtime/loop";
import { renewWrites } from "../withdraw-writes";
import { CALLER_LEASE_MS, type Requested } from "./request-write";
import { readOutcomes, type WriteOutcome } from "./write-outcomes";
import { WriteReplies } from "./write-replies";

const FIRST_POLL_MS = 15;
const SLOWEST_POLL_MS = 250;
const RENEW_MS = 1000;

// A caller hears of an outage from its write, which then has no outcome.
const SILENT: Log = { info() {}, warn() {}, error() {} };

interface Followed extends Requested {
  since: number;
  renewedAt: number;
  startBy: number;
  resolve(outcome: WriteOutcome): void;
}

/** Follows all of one caller's writes with one loop, which runs only while there are any. */
export class WriteWatch {
  private readonly sql: Sql;
  private readonly replies: WriteReplies;
  private readonly followed = new Map<string, Followed>();
  private loop: Loop | undefined;
  private heard = 0;
  private due = false;

  constructor(sql: Sql, databaseUrl: string, caller: string) {
    this.sql = sql;
    this.replies = new WriteReplies(databaseUrl, caller, () => {
      this.heard += 1;
      this.due = true;
      this.loop?.wake();
    });
  }

  /** Call it before the request, and give `follow` what it returns: a reply can overtake the request's answer. */
  expect(): number {
    this.replies.listen();
    return this.heard;
  }

  /** `startBy` is the monotonic time up to which the write is kept wanted. */
  follow(write: Requested, startBy: number, heardBefore: number): Promise<WriteOutcome> {
    return new Promise((resolve) => {
      const since = monotonic();
      this.followed.set(write.id, { ...write, since, renewedAt: since, startBy, resolve });
      this.due ||= this.heard !== heardBefore;
      this.loop?.wake();
      const pass = (): Promise<number> => this.pass();
      this.loop ??= startLoop({ name: "follow writes", intervalMs: SLOWEST_POLL_MS, log: SILENT, pass });
    });
  }

  forget(id: string): void {
    this.followed.delete(id);
    if (this.followed.size > 0) return;
    void this.loop?.stop();
    this.loop = undefined;
    this.due = false;
  }

  stop(): Promise<void> {
    for (const id of this.followed.keys()) this.forget(id);
    return this.replies.close();
  }

  private async pass(): Promise<number> {
    const now = monotonic();
    const writes = [...this.followed.values()];
    const asked = writes.filter(({ since }) => this.due || now - since >= FIRST_POLL_MS);
    this.due = false;
    if (asked.length > 0) {
      for (const [id, outcome] of await readOutcomes(this.sql, asked))
        this.followed.get(id)?.resolve(outcome);
    }
    await this.renew(writes.filter(({ startBy }) => startBy > now));
    const youngestMs = monotonic() - (writes.at(-1)?.since ?? 0);
    return Math.min(FIRST_POLL_MS + youngestMs / 10, SLOWEST_POLL_MS);
  }

  private async renew(writes: Followed[]): Promise<void> {
    const now = monotonic();
    if (!writes.some(({ renewedAt }) => now - renewedAt >= RENEW_MS)) return;
    this.replies.listen();
    const leases = writes.map(({ id, startBy }) => ({ id, forMs: Math.min(startBy - now, CALLER_LEASE_MS) }));
    await renewWrites(this.sql, leases);
    for (const write of writes) write.renewedAt = now;
  }
}
