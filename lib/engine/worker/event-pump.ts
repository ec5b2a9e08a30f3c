import { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { dropLine, EVENTS_FD } from "../protocol/worker-protocol";
import type { EventRing } from "./event-ring";

const POLL_MS = 10;
// Waking this thread costs the handler a system call, so it stays awake while events keep coming.
const POLLS_BEFORE_SLEEP = 100;
const LARGE_BYTES = 256 * 1024;

/**
 * In the watchdog thread: passes tracked events to the node, without ever blocking. The node ends its side of the
 * pipe before it ends the process, and is answered with all that has been tracked by then.
 */
export async function pumpEvents(ring: EventRing): Promise<void> {
  const node = new Socket({ fd: EVENTS_FD, readable: true, writable: true, allowHalfOpen: true });
  let ending = false;
  let wake = (): void => {};
  node.on("error", () => {}).resume();
  node.on("end", () => {
    ending = true;
    wake();
  });

  async function send(): Promise<void> {
    const { length, dropped } = ring;
    for (const part of ring.peek(length)) node.write(part);
    await new Promise((resolve) => node.write(dropped > 0 ? dropLine("flood", dropped) : "", resolve));
    ring.release(length, dropped);
  }

  for (let idlePolls = POLLS_BEFORE_SLEEP; !ending;) {
    if (!ring.empty) {
      idlePolls = 0;
      await send();
    } else if (++idlePolls > POLLS_BEFORE_SLEEP) {
      await new Promise<void>((resolve) => void ring.untilWritten().then((wake = resolve)));
      continue;
    }
    if (ring.length < LARGE_BYTES && !ending) await delay(POLL_MS);
  }
  await send();
  node.end();
}
