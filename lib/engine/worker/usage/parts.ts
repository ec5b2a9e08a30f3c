import { largestParts } from "../../../model/time-parts";

const MOST_NAMES = 200;
const NAMES_AFTER_TRIM = 50;

/** Milliseconds by part, in bounded room. A name that keeps taking time stays, however many others come. */
export class Parts {
  private byPart = new Map<string, number>();

  add(part: string, ms: number): void {
    if (!(ms > 0)) return;
    this.byPart.set(part, (this.byPart.get(part) ?? 0) + ms);
    if (this.byPart.size > MOST_NAMES) this.byPart = largestParts(this.byPart, NAMES_AFTER_TRIM);
  }

  [Symbol.iterator](): IterableIterator<[string, number]> {
    return this.byPart.entries();
  }
}
