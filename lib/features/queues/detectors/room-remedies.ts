import { isBuiltInTask } from "../../../model/jobs/built-in";
import { IO_POOL } from "../../../model/nodes/pools";
import type { Offer, Pass, RemedyStep } from "../../findings";

// Ways to run more jobs at once. `times` is how many times as many.

const MOST_WORKERS = 256;
const HIGHEST_LIMIT = 1_000_000;

export function raiseLimit(
  { settings }: Pass,
  kind: "queue" | "task" | "engine",
  name: string,
  times = 2,
): Offer[] {
  const own = kind === "queue" ? settings.queues.get(name) : settings.tasks.get(name);
  const from = kind === "engine" ? settings.engine.maxRunning : own?.concurrency;
  if (!from || (kind === "task" && isBuiltInTask(name))) return [];
  const to = Math.min(HIGHEST_LIMIT, Math.ceil(from * times));
  const what = kind === "engine" ? "maxRunning" : `the concurrency of ${kind} ${name}`;
  const patch = kind === "engine" ? { maxRunning: to } : { concurrency: to };
  const preview = `Raise ${what} from ${from} to ${to}.`;
  return [
    { id: "raise-limit", label: "Raise the limit", preview, steps: [{ do: "change", kind, name, patch }] },
  ];
}

export function addWorkers(
  { settings }: Pass,
  pool: string,
  noun = "workers on each node",
  times = 1.5,
): Offer[] {
  const from = settings.pools.get(pool)?.workers;
  if (from === undefined || from >= MOST_WORKERS) return [];
  const workers = Math.min(MOST_WORKERS, Math.max(from + 2, Math.ceil(from * times)));
  const preview = `Resize pool ${pool} from ${from} to ${workers} ${noun}.`;
  const steps: RemedyStep[] = [{ do: "change", kind: "pool", name: pool, patch: { workers } }];
  return [{ id: "add-workers", label: "Enlarge the pool", preview, steps }];
}

export function switchToIo({ settings }: Pass, task: string, pool: string): Offer[] {
  const shares = (settings.pools.get(pool)?.jobsPerWorker ?? 1) > 1;
  if (shares || isBuiltInTask(task) || settings.tasks.get(task)?.io || !settings.pools.get(IO_POOL)?.workers)
    return [];
  const preview = `For a task that mostly waits, as on a request. Run the next jobs of task ${task} in pool ${IO_POOL}, hundreds to a process, which frees pool ${pool}. Its limits still hold. If it has none, whatever it calls gets that many calls at once.`;
  const steps: Offer["steps"] = [{ do: "change", kind: "task", name: task, patch: { io: true } }];
  return [{ id: "switch-to-io", label: "Switch io on", preview, steps }];
}
