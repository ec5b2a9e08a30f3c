import type { ChoreContext, NodePart, RunningChore } from "../../engine/node/node-part";
import { FOREGROUND, WRITE_TASK } from "../../model/sync";
import { startLoop } from "../../runtime/loop";
import { claimWrite } from "./claim-write";
import { reviewWrites, shareOf } from "./share-semaphores";

const LANE = { queue: FOREGROUND, task: WRITE_TASK };

/**
 * Someone is waiting for a write that has just been queued, so with a semaphore free and warm it is claimed in one
 * round trip. Whatever this leaves goes the way of any job with a concurrency key, which takes seven.
 */
function claimQueuedWrites({ sql, node, claimFirst }: ChoreContext): RunningChore {
  return { wake: () => claimFirst(LANE, (claim) => claimWrite(sql, node.id, claim)), async stop() {} };
}

/** Keeps the foreground pool at this node's share of the semaphores. With no sync rule that is none, at no cost. */
function followSemaphores({ sql, log, node, settings, sharePool }: ChoreContext): RunningChore {
  if (!settings().tasks.has(WRITE_TASK)) {
    sharePool(FOREGROUND, () => 0);
    return { async stop() {} };
  }
  async function pass(): Promise<void> {
    const standing = await reviewWrites(sql, node.id);
    sharePool(FOREGROUND, (total) => shareOf(total, standing));
  }
  return startLoop({ name: "share out the semaphores", intervalMs: 1000, log, pass });
}

export const node: NodePart = {
  chores: [{ start: claimQueuedWrites, wakeOn: "writes" }, { start: followSemaphores }],
};
