import type { TaskSettings } from "../config/settings";
import type { NodeDeclarations, NodeStatus } from "./node-status";

/** Both the queue and the pool in which a job goes on after `ctx.handOff`. */
export const ASYNC = "async";

/** The pool of the tasks with `io`. It is theirs alone, so that none can hold up a send or a hand-off. */
export const IO_POOL = "io-tasks";

/** The pools that a task can ask for by a flag. */
export type TaskPool = "coordinator" | "lightweight";

export function taskPools(tasks: Iterable<TaskSettings>): Record<string, TaskPool> {
  return Object.fromEntries(
    [...tasks].flatMap(({ name, coordinator, lightweight }): [string, TaskPool][] =>
      coordinator ? [[name, "coordinator"]] : lightweight ? [[name, "lightweight"]] : [],
    ),
  );
}

export type Routing = Pick<NodeDeclarations, "queues" | "taskPools">;

/** The pool that runs a lane's jobs. Dispatch goes by this, and so does every view and reason that names a pool. */
export function poolFor(
  { queue, task }: { queue: string; task: string },
  { queues, taskPools: flagged = {} }: Routing,
  workersOf: (pool: string) => number | undefined,
  isIo: (task: string) => boolean,
): string | undefined {
  if (!Object.hasOwn(queues, queue)) return undefined;
  if (queue === ASYNC) return queues[queue];
  if (isIo(task) && workersOf(IO_POOL)) return IO_POOL;
  const own = Object.hasOwn(flagged, task) ? flagged[task] : undefined;
  return own === undefined || (own === "lightweight" && !workersOf(own)) ? queues[queue] : own;
}

/** The same for a node that is known by its row. */
export function poolOnNode(
  lane: { queue: string; task: string },
  { declares, status }: { declares: Routing; status: Pick<NodeStatus, "pools" | "ioTasks"> },
): string | undefined {
  return poolFor(
    lane,
    declares,
    (pool) => status.pools.find(({ name }) => name === pool)?.workers,
    (task) => status.ioTasks?.includes(task) ?? false,
  );
}

/** Whether each of a pool's burst workers gets a connection beyond the node's budget. Jobs that wait on I/O hold next to none of that. */
export function burstHasOwnConnection(pool: string): boolean {
  return pool !== IO_POOL;
}
