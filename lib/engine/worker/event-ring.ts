/** Room for some 30,000 events of 200 bytes, or a few of the largest. Its pages cost nothing until they are used. */
const SIZE = 8 * 2 ** 20;
const HEADER = 16;
const [WRITTEN, READ, DROPPED, ASLEEP] = [0, 1, 2, 3];

type WaitAsync = (cells: Int32Array, index: number, value: number) => { value: Promise<string> | string };

/**
 * Tracked events on their way out of a worker: bytes in memory that its main thread writes and its watchdog reads.
 * A write to a pipe for each event would cost the handler a system call, and a timer would never fire under a
 * handler that spins.
 */
export class EventRing {
  private readonly cells: Int32Array;
  private readonly bytes: Buffer;

  constructor(readonly memory = new SharedArrayBuffer(HEADER + SIZE)) {
    this.cells = new Int32Array(memory, 0, HEADER / 4);
    this.bytes = Buffer.from(memory, HEADER, SIZE);
  }

  /** How many bytes wait to be read. */
  get length(): number {
    return (Atomics.load(this.cells, WRITTEN) - Atomics.load(this.cells, READ) + SIZE) % SIZE;
  }

  get empty(): boolean {
    return this.length === 0 && Atomics.load(this.cells, DROPPED) === 0;
  }

  /** Main thread: adds the text whole, or counts it as dropped. */
  write(text: string): void {
    const { cells, bytes } = this;
    const at = Atomics.load(cells, WRITTEN);
    const room = SIZE - 1 - this.length;
    let size: number;
    // A UTF-16 unit is three bytes at most, so most texts need not be measured.
    if (text.length * 3 <= Math.min(room, SIZE - at)) size = bytes.write(text, at);
    else if ((size = Buffer.byteLength(text)) > room) return void Atomics.add(cells, DROPPED, 1);
    else {
      const encoded = Buffer.from(text);
      encoded.copy(bytes, 0, encoded.copy(bytes, at));
    }
    Atomics.store(cells, WRITTEN, (at + size) % SIZE);
    if (Atomics.exchange(cells, ASLEEP, 0) === 1) Atomics.notify(cells, ASLEEP);
  }

  /** Main thread: blocks until all has been read, for at most `ms`. */
  waitUntilRead(ms: number): void {
    const deadline = performance.now() + ms;
    while (!this.empty && performance.now() < deadline)
      Atomics.wait(this.cells, READ, Atomics.load(this.cells, READ), 5);
  }

  /** Watchdog: the next `length` bytes, which stay as they are until they are released. */
  peek(length: number): Buffer[] {
    const from = Atomics.load(this.cells, READ);
    const wrapped = Math.max(0, from + length - SIZE);
    return [this.bytes.subarray(from, from + length - wrapped), this.bytes.subarray(0, wrapped)];
  }

  get dropped(): number {
    return Atomics.load(this.cells, DROPPED);
  }

  /** Watchdog: these bytes, and this many drops, have been passed on. */
  release(length: number, dropped: number): void {
    Atomics.sub(this.cells, DROPPED, dropped);
    Atomics.store(this.cells, READ, (Atomics.load(this.cells, READ) + length) % SIZE);
  }

  /** Watchdog: settles once there is something to read. */
  async untilWritten(): Promise<void> {
    Atomics.store(this.cells, ASLEEP, 1);
    if (this.empty)
      await (Atomics as unknown as { waitAsync: WaitAsync }).waitAsync(this.cells, ASLEEP, 1).value;
  }
}
