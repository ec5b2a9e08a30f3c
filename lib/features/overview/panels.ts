import type { Override } from "../../config/overrides";
import { poolUse } from "../../model/nodes/pool-use";
import type { WaitReason } from "../../model/states";
import type { NodeRow } from "../nodes";
import type { ExplainedBacklog } from "../queues";
import type { IdleBacklog, Overview, SwitchedOff } from "./model";

/** A limit often holds a job for a moment. */
const NOTICEABLE_WAIT_MS = 2000;
const MAX_SHOWN = 10;

/** Findings tell of these. */
const SHOWN_ELSEWHERE: WaitReason[] = ["pool-full", "no-node"];

/** Jobs that wait although their pool has idle workers, the most numerous first. */
export function findIdleBacklogs(backlog: ExplainedBacklog): IdleBacklog[] {
  return [...backlog.context.settings.queues.keys()]
    .flatMap((queue) => {
      const { waitingFor, stranded } = backlog.of(queue);
      return waitingFor
        .filter(({ idleWorkers }) => idleWorkers > 0)
        .filter(({ reason, oldestAgeMs }) =>
          reason === "prefetched"
            ? stranded > 0
            : oldestAgeMs >= NOTICEABLE_WAIT_MS && !SHOWN_ELSEWHERE.includes(reason),
        )
        .map((wait) => ({ ...wait, queue }));
    })
    .sort((a, b) => b.count - a.count)
    .slice(0, MAX_SHOWN);
}

/** Pool by pool, since the idle workers of one cannot help another. */
export function poolLoads(nodes: readonly NodeRow[]): Overview["pools"] {
  const statuses = nodes.map(({ status }) => status);
  const workers = statuses.flatMap((status) => status.workers);
  const inUse = new Set(workers.filter(({ state }) => state !== "cold").map(({ pool }) => pool));
  return [...inUse].map((name) => {
    const { busy, size } = poolUse(statuses, name);
    const burst = workers.filter((worker) => worker.pool === name && worker.burst).length;
    return { name, busy, total: size, burst };
  });
}

export function switchedOffBy(override: Override, nodes: readonly NodeRow[]): SwitchedOff[] {
  const { kind, name, setting, value } = override;
  const change = { name, id: null, by: override.changedBy, since: override.changedAt.toISOString() };
  if ((kind === "queue" || kind === "task") && setting === "paused" && value === true) {
    return [{ kind, state: "paused", ...change }];
  }
  const node = nodes.find((each) => each.name === name && each.state !== "lost");
  if (kind !== "node" || setting !== "runState" || !node) return [];
  if (value !== "paused" && value !== "draining") return [];
  return [{ kind, state: value === "draining" && node.state === "drained" ? "drained" : value, ...change }];
}
