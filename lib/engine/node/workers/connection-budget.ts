export interface ConnectionHolder {
  tell(type: "permit" | "trim"): void;
  place: { burst: boolean; pool: string; jobsPerWorker: number };
}

// A worker keeps an idle connection for each rule that it has run, and cannot close one while a handler spins.
const SHARE_FOR_SECOND_CONNECTIONS = 1 / 6;

/** Keeps the connections of a node's workers within its budget. Requests past it wait their turn. */
export class ConnectionBudget {
  private readonly held = new Map<ConnectionHolder, number>();
  private waiting: ConnectionHolder[] = [];

  constructor(private readonly budget: () => number) {}

  request(worker: ConnectionHolder): void {
    if (this.held.get(worker) && worker.place.jobsPerWorker === 1 && this.hoarding()) worker.tell("trim");
    this.waiting.push(worker);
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
    this.waiting = this.waiting.filter((other) => other !== worker);
    this.serve();
    return known;
  }

  private grant(worker: ConnectionHolder): void {
    this.held.set(worker, (this.held.get(worker) ?? 0) + 1);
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
      if (!worker.place.burst || this.held.get(worker)) return true;
      this.grant(worker);
      return false;
    });
    const free = this.budget() - [...this.held.values()].reduce((sum, count) => sum + count, 0);
    for (const worker of this.waiting.splice(0, Math.max(0, free))) this.grant(worker);
    if (this.waiting.length === 0) return;
    for (const [worker, count] of this.held) if (count > 0) worker.tell("trim");
  }
}
