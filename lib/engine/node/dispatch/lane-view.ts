import type { Queryable } from "../../../../db/connection";
import { monotonic } from "../../../runtime/clock";
import { scanLanes, type Lane } from "../../store";

// A long count of each lane tells whether to start workers. It costs more, so it is not taken on every scan.
const LONG_COUNT = 1000;
const LONG_COUNT_EVERY_MS = 100;
const ROWS_COUNTED_PER_MS = 20;
/** A claim of this many jobs, with none short, shows a backlog that the next claim will still find. */
const FLOOD_JOBS = 100;
/** Bounds how late a flood makes a node in seeing jobs of which no notification has told it. */
const REUSE_MS = 250;

/**
 * The lanes as a node last saw them. While it works through a backlog, one look serves several claims. When it is
 * idle, a notification that names a lane stands in for a look.
 */
export class LaneView {
  private lanes: Lane[] = [];
  private seenAt = -Infinity;
  private longCountAt = 0;
  private flooding = false;
  /** Of the notifications since the last look: how many, and the lane that the last one named. */
  private news: { count: number; lane?: Lane } = { count: 0 };

  constructor(private readonly sql: Queryable) {}

  /** Jobs may have become ready, and be more urgent than those in view. */
  outdate(lane?: Lane): void {
    this.news = { count: this.news.count + 1, lane };
  }

  /** The one job that has come since the last look, if none that the node `serves` was waiting then. It is told once. */
  takeLoneJob(serves: (lane: Lane) => boolean): Lane | undefined {
    const { count, lane } = this.news;
    this.news.lane = undefined;
    return count === 1 && !this.lanes.some(serves) ? lane : undefined;
  }

  claimed(wanted: number, got: number): void {
    if (wanted > 0) this.flooding = got === wanted && got >= FLOOD_JOBS;
  }

  /** `room` says how far each lane has to be counted. */
  async read(room: () => number): Promise<Lane[]> {
    const now = monotonic();
    const ageMs = now - this.seenAt;
    if (this.flooding && this.news.count === 0 && ageMs < REUSE_MS)
      return this.lanes.map((lane) => ({ ...lane, waitedMs: lane.waitedMs + ageMs }));

    const long = now >= this.longCountAt;
    // Before the scan, so that a notification which comes during it still counts.
    this.news = { count: 0 };
    this.seenAt = now;
    this.flooding = false;
    this.lanes = await scanLanes(this.sql, Math.max(room(), long ? LONG_COUNT : 0));
    const counted = this.lanes.reduce((sum, lane) => sum + lane.ready, 0);
    if (long) this.longCountAt = monotonic() + Math.max(LONG_COUNT_EVERY_MS, counted / ROWS_COUNTED_PER_MS);
    return this.lanes;
  }
}
