import { burstHasOwnConnection } from "../../../model/nodes/pools";

export interface ConnectionHolder {
  tell(type: "permit" | "trim"): void;
  place: { burst: boolean; pool: string; jobsPerWorker: number };
}

// A worker keeps an idle connection for each rule that it has run, and cannot close one while a handler spins.
const SHARE_FOR_SECOND_CONNECTIONS = 1 / 6;
// With one connection for transactions and one for queries, a shared worker's jobs can take turns.
const ENOUGH = 2;
// How long the workers with the most have to give one up. Theirs may all be in long transactions.
const PATIENCE_MS = 100;

/** Keeps the connections of a node's workers within its budget. Requests past it wait, and the worker with the fewest goes first. */
export class ConnectionBudget {
  private readonly held = new Map<ConnectionHolder, number>();
  private waiting: ConnectionHolder[] = [];
  /** Those of them whose connections are all in transactions. They count as having none. */
  private readonly starved = new Set<ConnectionHolder>();
  private patience: NodeJS.Timeout | undefined;

  constructor(private readonly budget: () => number) {}

  request(worker: ConnectionHolder): void {
    if (this.held.get(worker) && worker.place.jobsPerWorker === 1 && this.hoarding()) worker.tell("trim");
    this.waiting.push(worker);
    this.serve();
  }

  hasten(worker: ConnectionHolder): void {
    if (this.starved.has(worker) || !this.waiting.includes(worker)) return;
    this.starved.add(worker);
    this.serve();
  }

  release(worker: ConnectionHolder): void {
    const count = this.held.get(worker);
    if (count) this.held.set(worker, count - 1);
    this.serve();
  }

  /** Returns whether the worker ever had a connection. */
  forget(worker: ConnectionHolder): boolean {
    const known = this.held.delete(worker);
    this.starved.delete(worker);
    this.waiting = this.waiting.filter((other) => other !== worker);
    this.serve();
    return known;
  }

  private grant(worker: ConnectionHolder): void {
    this.held.set(worker, (this.held.get(worker) ?? 0) + 1);
    this.starved.delete(worker);
    worker.tell("permit");
  }

  /** Whether the workers that run one job at a time have their share of connections beyond one each. */
  private hoarding(): boolean {
    const beyond = [...this.held].map(([{ place }, count]) =>
      place.jobsPerWorker === 1 && count > 1 ? count - 1 : 0,
    );
    return beyond.reduce((sum, count) => sum + count, 0) >= this.budget() * SHARE_FOR_SECOND_CONNECTIONS;
  }

  private serve(): void {
    // Stuck jobs may hold the whole budget. A burst worker exists to get past them, so one of its own is free.
    this.waiting = this.waiting.filter((worker) => {
      if (!worker.place.burst || !burstHasOwnConnection(worker.place.pool) || this.held.get(worker))
        return true;
      this.grant(worker);
      return false;
    });
    const free = this.budget() - [...this.held.values()].reduce((sum, count) => sum + count, 0);
    for (let left = free; left > 0 && this.waiting.length > 0; left--) {
      const neediest = this.waiting.reduce((a, b) => (this.countOf(b) < this.countOf(a) ? b : a));
      this.waiting.splice(this.waiting.indexOf(neediest), 1);
      this.grant(neediest);
    }
    this.makeRoom();
  }

  private countOf(worker: ConnectionHolder): number {
    return this.starved.has(worker) ? 0 : (this.held.get(worker) ?? 0);
  }

  private get isAnyBlocked(): boolean {
    return this.waiting.some((worker) => worker.place.jobsPerWorker === 1 || this.countOf(worker) < ENOUGH);
  }

  /**
   * A shared worker can always use more. Were each such wish to close the connections of others, every job would pay
   * for a new one. So those with the most give way, and everyone only for a worker that cannot go on.
   */
  private makeRoom(): void {
    const fewest = Math.min(...this.waiting.map((worker) => this.countOf(worker)));
    const richer = [...this.held].filter(([, count]) => count > Math.max(ENOUGH, fewest + 1));
    for (const [worker] of richer) worker.tell("trim");
    if (!this.isAnyBlocked) {
      clearTimeout(this.patience);
      this.patience = undefined;
      return;
    }
    if (richer.length === 0) return this.trimAll();
    this.patience ??= setTimeout(() => {
      this.patience = undefined;
      if (this.isAnyBlocked) this.trimAll();
    }, PATIENCE_MS).unref();
  }

  private trimAll(): void {
    for (const [worker, count] of this.held) if (count > 0) worker.tell("trim");
  }
}
