import { setFlagsFromString } from "node:v8";
import { monotonic } from "../../runtime/clock";
import { isSizedBy, ROOMY, SMALL, USUAL } from "../../runtime/heap-flags";

/** Handlers that have added this much to their process build large structures, and need V8's usual room. */
const HEAVY_BYTES = 48 * 2 ** 20;
const FLOOD_LASTS_MS = 1000;

/** Holds a worker's heap small, unless the user has sized it. It works from any thread. */
export class SmallHeap {
  private flags: string | undefined;
  private floodedAt = -Infinity;
  private readonly limit = process.memoryUsage.rss() + HEAVY_BYTES;

  constructor(nodeOptions = "") {
    if (!isSizedBy(nodeOptions)) setFlagsFromString((this.flags = SMALL));
  }

  /** In a flood of instant jobs, collecting so small a heap would take a third of the time. */
  flood(): void {
    this.floodedAt = monotonic();
    this.set(ROOMY);
  }

  /** Call it from time to time. It lets go for good once handlers prove heavy, since those would run at half their speed. */
  look(rssBytes: number): void {
    if (rssBytes >= this.limit) this.set(USUAL);
    else if (monotonic() - this.floodedAt > FLOOD_LASTS_MS) this.set(SMALL);
  }

  private set(flags: string): void {
    if (this.flags !== undefined && this.flags !== USUAL && this.flags !== flags)
      setFlagsFromString((this.flags = flags));
  }
}
