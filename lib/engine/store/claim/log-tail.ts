import { LIMITS } from "../../../model/limits";

export function lineBytes(line: { message: string }): number {
  return Buffer.byteLength(line.message);
}

/** The last lines of a log, within half of its limits, less one line for the marker of the cut. */
export class LogTail<Line extends { message: string }> {
  lines: Line[] = [];
  cut = 0;
  bytes = 0;

  add(line: Line): void {
    this.lines.push(line);
    this.bytes += lineBytes(line);
    while (this.lines.length >= LIMITS.logLines / 2 || this.bytes > LIMITS.logBytes / 2 - 100) {
      this.bytes -= lineBytes(this.lines.shift() as Line);
      this.cut += 1;
    }
  }

  /** Lines went missing after those held here, so these are no longer the last. */
  skip(count: number): void {
    this.cut += this.lines.length + count;
    this.lines = [];
    this.bytes = 0;
  }
}
