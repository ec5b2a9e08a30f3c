import { setTimeout as sleep } from "node:timers/promises";

export interface BatcherOptions<Item> {
  /** How many batches may be under way at once. */
  parallel: number;
  maxItems: number;
  maxWeight: number;
  /** While items come in a flood, a batch waits this long to grow, since each write has a cost of its own. */
  lingerMs?: number;
  weigh(item: Item): number;
  /** Must be safe to repeat: a batch is tried again until it succeeds. */
  write(batch: Item[]): Promise<void>;
  onFault(error: unknown): void;
}

const RETRY_MS = 250;
const FLOOD_ITEMS = 50;

/** Writes items as they come. Those that arrive while every writer is busy form the next batch. */
export class Batcher<Item> {
  private readonly options: BatcherOptions<Item>;
  private readonly queue: Item[] = [];
  private readonly writers = new Set<Promise<void>>();
  private unwritten = 0;
  private abandoned = false;
  private lastSize = 0;

  constructor(options: BatcherOptions<Item>) {
    this.options = options;
  }

  get backlog(): number {
    return this.unwritten;
  }

  add(item: Item): void {
    this.queue.push(item);
    this.unwritten += 1;
    if (this.writers.size >= this.options.parallel) return;
    const writer: Promise<void> = this.drain(() => this.writers.delete(writer));
    this.writers.add(writer);
  }

  async flush(): Promise<void> {
    while (this.writers.size > 0) await Promise.all(this.writers);
  }

  /** Stops trying, and drops what is unwritten. */
  abandon(): void {
    this.abandoned = true;
  }

  private take(): Item[] {
    const { maxItems, maxWeight, weigh } = this.options;
    let count = 0;
    for (let weight = 0; count < Math.min(maxItems, this.queue.length) && weight < maxWeight; count++) {
      weight += weigh(this.queue[count] as Item);
    }
    return this.queue.splice(0, count);
  }

  private async drain(onDone: () => void): Promise<void> {
    // Lets the rest of what is arriving in this turn of the event loop join the batch.
    await new Promise(setImmediate);
    while (this.queue.length > 0 && !this.abandoned) {
      const { lingerMs, maxItems } = this.options;
      if (lingerMs && this.lastSize >= FLOOD_ITEMS && this.queue.length < maxItems / 2) await sleep(lingerMs);
      const batch = this.take();
      if (batch.length === 0) break;
      this.lastSize = batch.length;
      while (!this.abandoned && !(await this.tryWrite(batch))) await sleep(RETRY_MS);
      this.unwritten -= batch.length;
    }
    onDone();
  }

  private async tryWrite(batch: Item[]): Promise<boolean> {
    try {
      await this.options.write(batch);
      return true;
    } catch (error) {
      this.options.onFault(error);
      return false;
    }
  }
}
