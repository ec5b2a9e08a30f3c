import { errorCode, isOutage } from "../../../../db/faults";
import { messageOf } from "../../../model/errors";
import { Batcher } from "../../../runtime/batcher";
import type { Log } from "../../../runtime/logger";

interface Asked<Item, Reply> {
  item: Item;
  bytes: number;
  resolve(reply: Reply): void;
  reject(error: unknown): void;
}

export interface Batches<Item, Reply> {
  ask(item: Item, bytes?: number): Promise<Reply>;
  abandon(): void;
}

/** A deadlock, a lock that was not had in time, or a statement that was cancelled. */
const PASSING = /^(40...|55P03|57014)$/;

/**
 * Answers requests many at a time. `answer` must be safe to repeat, and gives a reply to each item in order. Through an
 * outage the askers wait. A request that the database refuses fails alone.
 */
export function inBatches<Item, Reply>(
  log: Log,
  answer: (items: Item[]) => Promise<Reply[]>,
): Batches<Item, Reply> {
  let isFailing = false;
  async function write(batch: Asked<Item, Reply>[]): Promise<void> {
    try {
      const replies = await answer(batch.map(({ item }) => item));
      batch.forEach(({ resolve }, at) => resolve(replies[at] as Reply));
      isFailing = false;
    } catch (error) {
      if (isOutage(error) || PASSING.test(errorCode(error) ?? "")) throw error;
      if (batch.length === 1) return batch[0]?.reject(error);
      for (const one of batch) await write([one]);
    }
  }
  const batcher = new Batcher<Asked<Item, Reply>>({
    parallel: 1,
    maxItems: 500,
    maxWeight: 4 * 2 ** 20,
    weigh: ({ bytes }) => bytes,
    write,
    onFault(error) {
      if (!isFailing) log.warn(`Cannot store steps, will keep trying: ${messageOf(error)}`);
      isFailing = true;
    },
  });
  return {
    ask: (item, bytes = 0) => new Promise((resolve, reject) => batcher.add({ item, bytes, resolve, reject })),
    abandon: () => batcher.abandon(),
  };
}
