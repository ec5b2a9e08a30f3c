export interface PermitHolder {
  tell(type: "permit" | "trim"): void;
  place: { burst: boolean; pool: string };
}

/** Keeps the connections of a node's workers within its budget. Requests past it wait their turn. */
export class Permits {
  private readonly held = new Map<PermitHolder, number>();
  private waiting: PermitHolder[] = [];
  private readonly budget: () => number;

  constructor(budget: () => number) {
    this.budget = budget;
  }

  request(worker: PermitHolder): void {
    // Stuck jobs may hold the whole budget. A burst worker exists to get past them, so its first is free.
    if (worker.place.burst && !this.held.get(worker)) return this.grant(worker);
    this.waiting.push(worker);
    this.serve();
  }

  release(worker: PermitHolder): void {
    const count = this.held.get(worker);
    if (count) this.held.set(worker, count - 1);
    this.serve();
  }

  /** Returns whether the worker ever had a connection. */
  forget(worker: PermitHolder): boolean {
    const known = this.held.delete(worker);
    this.waiting = this.waiting.filter((other) => other !== worker);
    this.serve();
    return known;
  }

  private grant(worker: PermitHolder): void {
    this.held.set(worker, (this.held.get(worker) ?? 0) + 1);
    worker.tell("permit");
  }

  private serve(): void {
    const free = this.budget() - [...this.held.values()].reduce((sum, count) => sum + count, 0);
    for (const worker of this.waiting.splice(0, Math.max(0, free))) this.grant(worker);
    if (this.waiting.length === 0) return;
    for (const [worker, count] of this.held) if (count > 0) worker.tell("trim");
  }
}
