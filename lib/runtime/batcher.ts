import { setTimeout as sleep } from "node:timers/promises";

export interface BatcherOptions<Item> {
  /** How many batches may be under way at once. */
  parallel: number;
  maxItems: number;
  maxWeight: number;
  /** How long a batch may wait to grow, since each write has a cost of its own: in a flood, or if all its items can wait. */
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
  private readonly queue: Item[] = [];
  private readonly writers = new Set<Promise<void>>();
  private unwritten = 0;
  private weight = 0;
  private abandoned = false;
  private lastSize = 0;
  /** The queue is to be written as soon as a writer is free. */
  private due = false;
  private lingering: NodeJS.Timeout | undefined;

  constructor(private readonly options: BatcherOptions<Item>) {}

  get backlog(): number {
    return this.unwritten;
  }

  /** Of the items that are not written yet. */
  get backlogWeight(): number {
    return this.weight;
  }

  add(item: Item, canWait = false): void {
    this.queue.push(item);
    this.weight += this.options.weigh(item);
    this.unwritten += 1;
    if (canWait && this.weight < this.options.maxWeight)
      this.lingering ??= setTimeout(() => this.startWriter(), this.options.lingerMs);
    else this.startWriter();
  }

  async flush(): Promise<void> {
    if (this.lingering) this.startWriter();
    while (this.writers.size > 0) await Promise.all(this.writers);
  }

  /** Stops trying, and drops what is unwritten. */
  abandon(): void {
    this.abandoned = true;
  }

  private startWriter(): void {
    this.setDue(true);
    if (this.writers.size >= this.options.parallel) return;
    const writer: Promise<void> = this.drain(() => this.writers.delete(writer));
    this.writers.add(writer);
  }

  private setDue(due: boolean): void {
    this.due = due;
    clearTimeout(this.lingering);
    this.lingering = undefined;
  }

  private take(): Item[] {
    const { maxItems, maxWeight, weigh } = this.options;
    let count = 0;
    for (let weight = 0; count < Math.min(maxItems, this.queue.length) && weight < maxWeight; count++) {
      weight += weigh(this.queue[count] as Item);
    }
    this.setDue(count < this.queue.length);
    return this.queue.splice(0, count);
  }

  private async drain(onDone: () => void): Promise<void> {
    // Lets the rest of what is arriving in this turn of the event loop join the batch.
    await new Promise(setImmediate);
    while (this.due && !this.abandoned) {
      const { lingerMs, maxItems, maxWeight, weigh } = this.options;
      const isSmall = this.queue.length < maxItems / 2 && this.weight < maxWeight;
      if (lingerMs && this.lastSize >= FLOOD_ITEMS && isSmall) await sleep(lingerMs);
      const batch = this.take();
      if (batch.length === 0) break;
      this.lastSize = batch.length;
      while (!this.abandoned && !(await this.tryWrite(batch))) await sleep(RETRY_MS);
      this.unwritten -= batch.length;
      for (const item of batch) this.weight -= weigh(item);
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
