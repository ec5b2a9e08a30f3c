import { poolFor, taskPools } from "../model/nodes/pools";
import type { Settings } from "./settings";

/** Gives the pool in which a task's jobs run under these settings, when they are in its own queue. */
export function poolOfTask({ tasks, queues, pools }: Settings): (task: string) => string {
  const routing = {
    queues: Object.fromEntries([...queues].map(([name, queue]) => [name, queue.pool])),
    taskPools: taskPools(tasks.values()),
  };
  return (task) =>
    poolFor({ task, queue: tasks.get(task)?.queue ?? "" }, routing, (pool) => pools.get(pool)?.workers) ?? "";
}

/** The tasks that a flag takes out of their queue's pool. */
export function divertedTasks(settings: Settings): { task: string; queue: string; pool: string }[] {
  const poolOf = poolOfTask(settings);
  return [...settings.tasks.values()]
    .map(({ name, queue }) => ({ task: name, queue, pool: poolOf(name) }))
    .filter(({ queue, pool }) => pool !== settings.queues.get(queue)?.pool);
}
