import { formatWithOptions } from "node:util";
import type { LogLevel } from "../../model/jobs/evidence";
import { LIMITS } from "../../model/limits";
import { monotonic } from "../../runtime/clock";
import type { RawLogLine, WorkerMessage } from "../protocol/worker-protocol";
import { LogTail } from "../store";
import { cleanText } from "./describe-error";
import { tellNode } from "./tell-node";

const LINE_BYTES = 64 * 1024;
const FLOOD_FLUSH_MS = 500;

/**
 * One attempt's log and progress on their way to the node. Each goes out at once, so that a kill loses nothing,
 * until the attempt has sent more than a log can keep. From then on only the latest go, twice a second, so a
 * flood costs the node next to nothing.
 */
export class Notes {
  private sent = 0;
  private sentBytes = 0;
  private tail = new LogTail<RawLogLine>();
  private unsentProgress: WorkerMessage | undefined;
  private flushedAt = 0;
  private timer: NodeJS.Timeout | undefined;

  constructor(private readonly seq: number) {}

  log(level: LogLevel, values: unknown[]): void {
    const message = cleanText(formatWithOptions({ depth: 6, breakLength: 120 }, ...values), LINE_BYTES);
    this.tail.add({ at: monotonic(), level, message });
    this.noted(message.length);
  }

  progress(percent: number | null, message: string | null): void {
    const text = message === null ? null : cleanText(message, 1000);
    this.unsentProgress = { type: "progress", seq: this.seq, at: monotonic(), percent, message: text };
    this.noted(0);
  }

  flush(): void {
    const { tail, unsentProgress } = this;
    this.tail = new LogTail();
    this.unsentProgress = undefined;
    this.flushedAt = monotonic();
    clearTimeout(this.timer);
    this.timer = undefined;
    if (tail.lines.length > 0) tellNode({ type: "log", seq: this.seq, cut: tail.cut, lines: tail.lines });
    if (unsentProgress) tellNode(unsentProgress);
  }

  private noted(bytes: number): void {
    this.sent += 1;
    this.sentBytes += bytes;
    const flooding = this.sent > 2 * LIMITS.logLines || this.sentBytes > 2 * LIMITS.logBytes;
    // The clock is read here as well, since no timer fires under a handler that spins.
    if (!flooding || monotonic() - this.flushedAt >= FLOOD_FLUSH_MS) this.flush();
    else this.timer ??= setTimeout(() => this.flush(), FLOOD_FLUSH_MS);
  }
}
