import type { IoSuspension, NodeDeclarations, NodeStatus } from "../model/nodes/node-status";
import { poolFor, taskPools } from "../model/nodes/pools";
import type { NodeState } from "../model/states";
import type { Settings } from "./settings";

interface KnownNode {
  name: string;
  state: NodeState;
  declares: NodeDeclarations;
  status: NodeStatus;
}

export function ioSuspensionsOf(
  task: string,
  nodes: readonly KnownNode[],
): (Omit<IoSuspension, "task"> & { node: string })[] {
  return nodes
    .filter(({ state }) => state !== "lost")
    .flatMap(({ name: node, status: { ioSuspensions = [] } }) =>
      ioSuspensions.flatMap(({ task: name, reason, until }) =>
        name === task ? { node, reason, until } : [],
      ),
    );
}

function isSuspendedEverywhere(task: string, nodes: readonly KnownNode[]): boolean {
  const { length } = ioSuspensionsOf(task, nodes);
  const isAble = ({ state, declares }: KnownNode): boolean =>
    state !== "lost" && declares.tasks.includes(task);
  return length > 0 && length === nodes.filter(isAble).length;
}

/** Gives the pool in which a task's jobs run under these settings, when they are in its own queue. */
export function poolOfTask(
  { tasks, queues, pools }: Settings,
  nodes: readonly KnownNode[],
): (task: string) => string {
  const routing = {
    queues: Object.fromEntries([...queues].map(([name, queue]) => [name, queue.pool])),
    taskPools: taskPools(tasks.values()),
  };
  const workersOf = (pool: string): number | undefined => pools.get(pool)?.workers;
  const isIo = (task: string): boolean => tasks.get(task)?.io === true && !isSuspendedEverywhere(task, nodes);
  return (task) => poolFor({ task, queue: tasks.get(task)?.queue ?? "" }, routing, workersOf, isIo) ?? "";
}

/** The tasks that a flag takes out of their queue's pool. */
export function divertedTasks(
  settings: Settings,
  nodes: readonly KnownNode[],
): { task: string; queue: string; pool: string }[] {
  const poolOf = poolOfTask(settings, nodes);
  return [...settings.tasks.values()]
    .map(({ name, queue }) => ({ task: name, queue, pool: poolOf(name) }))
    .filter(({ queue, pool }) => pool !== settings.queues.get(queue)?.pool);
}
