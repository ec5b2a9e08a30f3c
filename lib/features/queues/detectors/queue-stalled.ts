import { readJobs } from "../../../engine/store";
import { consoleUrl } from "../../../model/api/url";
import { groupBy, type Some } from "../../../model/group-by";
import { counted, listed } from "../../../model/text/words";
import type { Detector, Observation, Pass } from "../../findings";
import type { Subject } from "../../findings/model/api";
import { heldKeys } from "../../jobs";
import { countWaiting, waitingEvidence, waitingLanes, waitingSentence, type WaitingLane } from "../../nodes";
import { runningJobs, type RunningJob } from "./running/running-jobs";
import { stallRemedies } from "./stall-remedies";

/** However short the threshold, a worker is given this long to start. */
const WORKER_START_MS = 30_000;
/** A stall is critical once it has lasted this many times the threshold. */
export const FORGOTTEN_FACTOR = 60;

/** Lanes that one pause, limit or pool holds back share a finding. */
function causeOf({ why, task }: WaitingLane): string {
  const { kind, name } = why.reason === "key-limit" || !why.cause ? { kind: "task", name: task } : why.cause;
  return `stalled:${kind}:${name}`;
}

function standsInWay(job: RunningJob, { why, task, queue, pool }: WaitingLane): boolean {
  if (why.reason === "pool-full") return job.pool === pool;
  if (why.reason === "queue-limit") return job.queue === queue;
  return why.reason === "global-limit" || job.task === task;
}

function isStalled(pass: Pass, lane: WaitingLane, running: readonly RunningJob[]): boolean {
  const { reason } = lane.why;
  // A rate limit always lets the next job through in the end.
  if (reason === "no-node" || reason === "rate-limit" || reason === "unwritable") return false;
  const stalledMs = pass.openAs(causeOf(lane)) ? lane.stalledMs : Math.min(lane.stalledMs, pass.watchedMs);
  if (stalledMs < pass.thresholds.stalledAfter) return false;
  if (reason === "paused" || reason === "held") return true;
  if (lane.workerStarting && stalledMs < WORKER_START_MS) return false;
  if (reason === "pool-full" && pass.explained("pool", lane.pool ?? "")) return false;
  // Behind its own task's jobs it drains at their pace, and if they are stuck that is the finding.
  return !running.some(
    (job) =>
      standsInWay(job, lane) &&
      (job.task === lane.task || pass.explained(job.subject.type, job.subject.name)),
  );
}

async function observe(pass: Pass, lanes: Some<WaitingLane>): Promise<Observation> {
  const [first] = lanes;
  const { why, queue, stalledMs } = first;
  const waiting = await countWaiting(pass, lanes);
  const queues = [...new Set(lanes.map((lane) => lane.queue))];
  const kind = why.cause?.kind;
  const subject: Subject =
    why.cause && (kind === "task" || kind === "pool" || kind === "node")
      ? { type: kind, name: why.cause.name }
      : { type: "queue", name: queue };
  const { facts, links } = waitingEvidence(waiting, lanes);
  const forgotten = stalledMs >= FORGOTTEN_FACTOR * pass.thresholds.stalledAfter;
  const noWorkers = why.reason === "pool-full" && pass.settings.pools.get(first.pool ?? "")?.workers === 0;
  return {
    cause: causeOf(first),
    severity: forgotten || noWorkers ? "critical" : "warning",
    subject,
    summary: `${queues.length > 1 ? "Queues" : "Queue"} ${listed(queues)} ${queues.length > 1 ? "are" : "is"} not draining. ${why.message}.${waitingSentence(waiting)}`,
    harm: { extent: [waiting.waiting, stalledMs], diagnosis: why.reason },
    reach: { since: pass.now - stalledMs },
    evidence: {
      facts: [
        { label: "Reason", value: why.reason },
        { label: "None has started for", value: Math.round(stalledMs), format: "duration" },
        ...facts,
      ],
      links: [{ label: "Queues", href: consoleUrl("/queues") }, ...links],
    },
    remedies: stallRemedies(pass, first, counted(waiting.waiting, "waiting job", waiting.capped)),
    explains: lanes.flatMap((lane): Subject[] => [
      { type: "queue", name: lane.queue },
      { type: "task", name: lane.task },
    ]),
  };
}

/** A job that sleeps or waits in a step keeps its key's turn, as its author means it to. */
async function notBehindSteps({ sql }: Pass, lanes: WaitingLane[]): Promise<WaitingLane[]> {
  const headOf = ({ why }: WaitingLane): string[] =>
    why.reason === "key-limit" && why.cause?.kind === "job" ? [why.cause.name] : [];
  const id = lanes.flatMap(headOf);
  const heads = id.length > 0 ? await readJobs(sql, { state: "parked", id, waitsFor: "steps" }, ["id"]) : [];
  return lanes.filter((lane) => !heads.some((head) => headOf(lane).includes(head.id)));
}

export const queueStalled: Detector = {
  kind: "queue-stalled",
  order: 70,
  async detect(pass) {
    const running = await pass.once(runningJobs);
    const held = await pass.once(heldKeys);
    // A wait behind a failing job passes, or is a `blocked-key`.
    const isBehindFailure = ({ task, why }: WaitingLane): boolean =>
      why.reason === "key-limit" && held.has(task);
    const lanes = (await pass.once(waitingLanes)).filter(
      (lane) => !isBehindFailure(lane) && isStalled(pass, lane, running),
    );
    const stalled = await notBehindSteps(pass, lanes);
    return Promise.all(groupBy(stalled, causeOf).map((lanes) => observe(pass, lanes)));
  },
};
