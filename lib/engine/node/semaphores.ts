import { reviewWrites, shareOf } from "../../features/sync-rules";
import { FOREGROUND, WRITE_TASK } from "../../model/sync";
import { startLoop, type Loop } from "../../runtime/loop";
import type { NodeContext } from "./node-context";

/** Keeps the foreground pool at this node's share of the semaphores. With no sync rule that is none, at no cost. */
export function followSemaphores({ sql, log, node, controls, supervisor }: NodeContext): Loop[] {
  const pool = supervisor.pools.find(({ name }) => name === FOREGROUND);
  if (!pool) return [];
  if (!controls.settings.tasks.has(WRITE_TASK)) {
    pool.share = (): number => 0;
    return [];
  }
  const pass = async (): Promise<void> => {
    const standing = await reviewWrites(sql, node.id);
    const before = pool.settings.workers;
    pool.share = (total): number => shareOf(total, standing);
    if (pool.settings.workers === before) return;
    pool.tidy();
    supervisor.wake();
  };
  return [startLoop({ name: "share out the semaphores", intervalMs: 1000, log, pass })];
}
