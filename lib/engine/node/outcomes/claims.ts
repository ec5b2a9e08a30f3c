/** Numbers a node's claims, and knows which are open: under way, or with jobs whose outcomes are not stored yet. */
export class Claims {
  /** How many jobs of each are open, and 1 more while its statement is under way. */
  private readonly counts = new Map<string, number>();
  private next: bigint;

  constructor(nodeId: string) {
    this.next = (BigInt(nodeId) << 32n) + 1n;
  }

  /** Gives `take` a new claim, which it has to `count` its jobs under before it returns. */
  async make<Result>(take: (claim: string) => Promise<Result>): Promise<Result> {
    const claim = String(this.next++);
    this.count(claim, 1);
    try {
      return await take(claim);
    } finally {
      this.count(claim, -1);
    }
  }

  count(claim: string, jobs: number): void {
    const left = (this.counts.get(claim) ?? 0) + jobs;
    if (left > 0) this.counts.set(claim, left);
    else this.counts.delete(claim);
  }

  /** The text of a multirange: the open claims, `others`, and all that are yet to be made. So it stays true as it ages. */
  openAnd(others: readonly string[] = []): string {
    const ranges = [...this.counts.keys(), ...others].map((claim) => `[${claim},${claim}]`);
    return `{${[...ranges, `[${this.next},)`].join()}}`;
  }
}
