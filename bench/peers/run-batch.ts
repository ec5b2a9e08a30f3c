import { WAITS_AT_ONCE, type Payload } from "./contender";
import type { Handler } from "./handlers";

/** For a consumer that is handed whole batches: runs one, with as many jobs at once as the others may. */
export async function runBatch(payloads: readonly Payload[], handler: Handler): Promise<void> {
  let next = 0;
  async function takeTurns(): Promise<void> {
    while (next < payloads.length) await handler(payloads[next++] as Payload);
  }
  await Promise.all(Array.from({ length: Math.min(WAITS_AT_ONCE, payloads.length) }, takeTurns));
}
