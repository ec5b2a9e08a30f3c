import type { Body } from "../model/declaration";

/** Times a receiver. It stands still while a piece of the body is being read, since that wait is ours. */
export class ReceiverClock {
  private timer: NodeJS.Timeout | undefined;
  private startedAt = 0;
  private stopped = false;

  constructor(
    private leftMs: number,
    private readonly onTimeout: () => void,
  ) {
    this.run();
  }

  /** The same body, whose reading is not counted. */
  excusing(body: Body): Body {
    return Buffer.isBuffer(body)
      ? body
      : { length: body.length, [Symbol.asyncIterator]: () => this.read(body) };
  }

  stop(): void {
    this.stopped = true;
    clearTimeout(this.timer);
  }

  private async *read(pieces: AsyncIterable<Buffer>): AsyncGenerator<Buffer> {
    this.pause();
    for await (const piece of pieces) {
      this.run();
      yield piece;
      this.pause();
    }
    this.run();
  }

  private run(): void {
    this.startedAt = performance.now();
    if (!this.stopped) this.timer = setTimeout(this.onTimeout, Math.max(0, this.leftMs));
  }

  private pause(): void {
    clearTimeout(this.timer);
    this.leftMs -= performance.now() - this.startedAt;
  }
}
