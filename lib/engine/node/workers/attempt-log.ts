import type { LogLine } from "../../../model/jobs/evidence";
import { LIMITS } from "../../../model/limits";
import { lineBytes, LogTail } from "../../store";

/** An attempt's log within its limits: the first lines, a marker for any that were cut, and the last. */
export class AttemptLog {
  private readonly head: LogLine[] = [];
  private headBytes = 0;
  private headFull = false;
  private readonly tail = new LogTail<LogLine>();

  /** `cut` lines were dropped before these. */
  add(lines: readonly LogLine[], cut: number): void {
    if (cut > 0) {
      this.headFull = true;
      this.tail.skip(cut);
    }
    for (const line of lines) {
      this.headFull ||=
        this.head.length >= LIMITS.logLines / 2 || this.headBytes + lineBytes(line) > LIMITS.logBytes / 2;
      if (this.headFull) {
        this.tail.add(line);
      } else {
        this.head.push(line);
        this.headBytes += lineBytes(line);
      }
    }
  }

  get bytes(): number {
    return this.headBytes + this.tail.bytes;
  }

  lines(): LogLine[] {
    const { cut, lines } = this.tail;
    const [next] = lines;
    if (cut === 0 || !next) return [...this.head, ...lines];
    const message = `… ${cut} ${cut === 1 ? "line" : "lines"} cut …`;
    return [...this.head, { at: next.at, level: "warn", message, cut }, ...lines];
  }
}
