import type { WorkerSpan } from "../../../model/nodes/node-status";

const TIMELINE_MS = 15 * 60_000;
const MAX_SPANS = 60;
// Quick jobs of a task this close together are drawn as one span.
const QUICK_MS = 1000;
const JOIN_MS = 2000;
const LOOK_BACK = 6;

/** A named place in a pool. Its figures outlive the processes that fill it. */
export class Place {
  readonly name: string;
  /** Of its latest process. */
  jobsPerWorker = 1;
  totalJobs = 0;
  private busyMs = 0;
  private spans: (WorkerSpan & { quick: boolean })[] = [];

  constructor(
    readonly pool: string,
    number: number,
    readonly burst: boolean,
  ) {
    this.name = `${pool}${burst ? "-burst" : ""}-${number}`;
  }

  get meanDurationMs(): number | null {
    return this.totalJobs === 0 ? null : this.busyMs / this.totalJobs;
  }

  record(task: string, jobId: string, from: number, to: number, failed: boolean): void {
    this.totalJobs += 1;
    this.busyMs += to - from;
    const quick = to - from < QUICK_MS;
    for (let back = 1; quick && back <= LOOK_BACK; back++) {
      const span = this.spans.at(-back);
      if (!span?.quick) break;
      if (span.task !== task || from - span.to > JOIN_MS) continue;
      span.jobId = jobId;
      span.jobs += 1;
      span.failed += Number(failed);
      span.to = Math.max(span.to, to);
      return;
    }
    if (this.spans.push({ task, jobId, jobs: 1, failed: Number(failed), from, to, quick }) > MAX_SPANS)
      this.spans.shift();
  }

  timeline(now: number): WorkerSpan[] {
    this.spans = this.spans.filter((span) => now - span.to < TIMELINE_MS);
    return this.spans.map(({ quick: _quick, ...span }) => ({
      ...span,
      from: Math.round(span.from),
      to: Math.round(span.to),
    }));
  }
}
