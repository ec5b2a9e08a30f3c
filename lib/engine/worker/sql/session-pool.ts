import type { Sql } from "../../../../db/connection";
import { isPooled } from "../../../../db/session/probe";
import { monotonic } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import { cancelled } from "./refusals";
import { Session, type OpenClient } from "./session";
import type { Effects } from "./session-effects";

const LIFETIME_MS = 300_000;
const RESET_MS = 2000;
// While others wait, a job that sends one query straight after another keeps its connection for this long.
const TURN_MS = 100;
// The same for a job with settings of its own, whose next turn will cost a new connection.
const SPENT_TURN_MS = 500;
// A shared pool that has had no permit in this long makes do with the connections that it has.
const PERMIT_MS = 25;

const isOld = (session: Session): boolean => monotonic() - session.createdAt > LIFETIME_MS;

export interface PoolOptions {
  open: OpenClient;
  max: number;
  /** Many jobs use it at once. */
  shared?: boolean;
  idleMs: number;
  /** Settles when one more connection may be opened, with what to call once that has closed. */
  permit(): Promise<() => void>;
  /** A query can go on only with the next permit, or at the end of a transaction. */
  onStarved?(): void;
}

export interface Need {
  owner: object;
  exclusive: boolean;
  effects: Effects;
  withdrawn?: boolean;
}

interface Waiter {
  need: Need;
  resolve(session: Session): void;
  reject(error: Error): void;
}

/**
 * Lends connections to jobs, and resets each on its way from one job to another. A job keeps a connection until it
 * ends, unless the pool runs short and the job has not pinned it.
 */
export class SessionPool {
  /** A client that never connects, for making queries. */
  readonly template: Sql;
  /** Whether a pooler stands before the database. */
  readonly pooled: boolean;
  private readonly sessions = new Map<Session, () => void>();
  private readonly waiting = new Set<Waiter>();
  private asked = 0;
  /** The node has no permit to spare. */
  private refused = false;
  private nextTurn: NodeJS.Timeout | undefined;

  constructor(readonly options: PoolOptions) {
    this.template = options.open(() => {});
    this.pooled = isPooled(this.template);
  }

  /** Give it back with `release`. */
  take(need: Need): Promise<Session> {
    return new Promise((resolve, reject) => {
      const waiter = { need, resolve, reject };
      if (need.withdrawn) return reject(cancelled());
      if (this.grant(waiter)) return;
      this.waiting.add(waiter);
      this.makeRoom();
    });
  }

  release(session: Session, { exclusive }: Need): void {
    const { parameters } = this.template;
    if (!parameters.server_version) Object.assign(parameters, session.sql.parameters);
    session.active -= 1;
    if (exclusive) session.exclusive = false;
    session.idleTimer?.refresh();
    if (this.waiting.size === 0) return;
    if (monotonic() - session.ownedAt > TURN_MS) this.serve();
    else setImmediate(() => this.serve());
  }

  /** Turns away these needs, if they are still waiting. */
  dismiss(matches: (need: Need) => boolean, error: () => Error): void {
    for (const waiter of this.waiting)
      if (matches(waiter.need) && this.waiting.delete(waiter)) waiter.reject(error());
  }

  withdraw(need: Need): void {
    need.withdrawn = true;
    this.dismiss((other) => other === need, cancelled);
  }

  /** Takes back the connections of a job that has ended. Those that it still has in use are closed. */
  async takeBack(owner: object): Promise<void> {
    const waits: Promise<void>[] = [];
    for (const session of this.sessions.keys()) {
      if (session.owner !== owner) continue;
      if (session.active > 0) waits.push(this.close(session, 0));
      else if (session.looksClean && !isOld(session)) this.resetAhead(session);
      else waits.push(this.reset(session));
    }
    this.serve();
    if (waits.length > 0) await Promise.all(waits);
  }

  /** Someone waits for a permit: closes the connections that no job has, and the others as they come back. */
  trim(): void {
    this.refused = this.asked > 0;
    for (const session of this.sessions.keys()) session.unwanted = true;
    this.serve();
  }

  /** Drops every connection without a word to the server. */
  drop(): void {
    for (const session of this.sessions.keys()) void this.close(session, 0);
  }

  private get short(): boolean {
    return this.refused || (this.asked === 0 && this.sessions.size >= this.options.max);
  }

  /** Many jobs could take every connection for a transaction, and then each wait for ever on a query beside it. */
  private get isLastForQueries(): boolean {
    if (!this.options.shared) return false;
    const taken = [...this.sessions.keys()].filter((session) => session.exclusive).length;
    return taken > 0 && taken >= this.sessions.size - 1;
  }

  private choose({ owner, exclusive }: Need): Session | undefined {
    let best: Session | undefined;
    let free: Session | undefined;
    for (const session of this.sessions.keys()) {
      if (session.resetting || session.exclusive) continue;
      if (session.owner === undefined) free ??= session;
      if (session.owner !== owner) continue;
      if (session.pinned) return session;
      if (!best || session.active < best.active) best = session;
    }
    if (exclusive && this.isLastForQueries) return undefined;
    if (best?.active === 0) return best;
    return free ?? (this.short && !exclusive ? best : undefined);
  }

  private grant({ need, resolve }: Waiter): boolean {
    const session = this.choose(need);
    if (!session) return false;
    if (session.owner !== need.owner) session.ownedAt = monotonic();
    session.owner = need.owner;
    session.active += 1;
    session.exclusive = need.exclusive;
    session.mark(need.effects);
    resolve(session);
    return true;
  }

  private serve(): void {
    const sessions = [...this.sessions.keys()];
    for (const waiter of this.waiting) {
      if (sessions.every((session) => session.exclusive || session.resetting)) break;
      if (this.grant(waiter)) this.waiting.delete(waiter);
    }
    for (const session of sessions)
      if (session.unwanted && session.idle && !session.owner) void this.close(session);
    this.makeRoom();
  }

  private makeRoom(): void {
    const sessions = [...this.sessions.keys()];
    const unmet = this.waiting.size - sessions.filter((session) => session.resetting).length;
    while (this.asked < unmet && this.sessions.size + this.asked < this.options.max) void this.add();
    if (unmet <= 0 || !this.short) return;
    const isStarved = this.options.shared && sessions.every((session) => session.exclusive);
    if (isStarved && [...this.waiting].some(({ need }) => !need.exclusive)) this.options.onStarved?.();
    const spare = sessions.filter((session) => session.idle && session.owner && !session.pinned);
    const due = spare.filter((session) => !session.spent || monotonic() - session.ownedAt > SPENT_TURN_MS);
    for (const session of due.slice(0, unmet)) void this.reset(session);
    if (due.length < Math.min(unmet, spare.length))
      this.nextTurn = this.nextTurn?.refresh() ?? setTimeout(() => this.serve(), TURN_MS);
  }

  private async add(): Promise<void> {
    this.asked += 1;
    const permit = this.options.permit();
    if (this.options.shared && !(await within(PERMIT_MS, permit))) {
      this.refused = true;
      this.serve();
    }
    const giveBack = await permit;
    this.asked -= 1;
    this.refused &&= this.asked > 0;
    if (this.waiting.size === 0) return giveBack();
    const session = new Session(this.options.open, () => this.onClosed(session));
    this.sessions.set(session, giveBack);
    session.idleTimer = setTimeout(() => {
      if (session.idle && !session.pinned) void this.close(session);
    }, this.options.idleMs);
    this.serve();
  }

  /** The queries that wait in its client must not go on over a new connection, without the job's state. */
  private onClosed(session: Session): void {
    session.lost = session.pinned;
    if (session.lost) void session.sql.end({ timeout: 0 });
    else if (session.spent) void this.close(session, 0);
  }

  private async reset(session: Session): Promise<void> {
    session.owner = undefined;
    session.resetting = true;
    const fit = await within(RESET_MS, session.reset(this.pooled));
    session.resetting = false;
    session.idleTimer?.refresh();
    if (fit && !session.spent && !isOld(session)) this.serve();
    else void this.close(session);
  }

  /** The next job's first query travels with the reset. Waiting for its answer would double a quick job's round trips. */
  private resetAhead(session: Session): void {
    session.owner = undefined;
    void session.reset(this.pooled).then((done) => (done ? undefined : this.close(session, 0)));
  }

  private async close(session: Session, timeout = 1): Promise<void> {
    const giveBack = this.sessions.get(session);
    if (!this.sessions.delete(session)) return;
    clearTimeout(session.idleTimer);
    await session.sql.end({ timeout });
    giveBack?.();
    this.serve();
  }
}
