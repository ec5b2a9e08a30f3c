import type { WaitReason } from "../../model/states";
import type { ExplainedBacklog } from "../queues";
import type { IdleBacklog } from "./model";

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
