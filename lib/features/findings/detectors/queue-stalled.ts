import type { Sql } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/words";
import { stoppedJobs } from "../../rules";
import type { Detector, Look, Observation } from "../detector";
import type { Subject } from "../model/api";
import { previewed, type Offer } from "../model/remedy";
import { countWaiting, waitingLanes, type WaitingLane } from "../reads/lanes";
import { groupBy, runningJobs, type RunningJob, type Some } from "../reads/running";
import { stallRemedies } from "../stall-remedies";
import { waitingEvidence, waitingSentence } from "../sufferers";
import { thresholdsOf } from "../thresholds";
import { listed } from "../words";

const COUNT_CAP = 10_000;
/** However short the threshold, a worker is given this long to start. */
const WORKER_START_MS = 30_000;
/** A stall is critical once it has lasted this many times the threshold. */
const FORGOTTEN_FACTOR = 60;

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

function isStalled(look: Look, lane: WaitingLane, running: readonly RunningJob[]): boolean {
  const { reason } = lane.why;
  // A rate limit always lets the next job through in the end.
  if (reason === "no-node" || reason === "rate-limit" || reason === "unwritable") return false;
  const stillMs = look.openAs(causeOf(lane)) ? lane.stillMs : Math.min(lane.stillMs, look.watchedMs);
  if (stillMs < thresholdsOf(look.settings).stalledAfter) return false;
  if (reason === "paused" || reason === "held") return true;
  if (lane.staffing && stillMs < WORKER_START_MS) return false;
  if (reason === "pool-full" && look.explained("pool", lane.pool ?? "")) return false;
  // Behind its own task's jobs it drains at their pace, and if they are stuck that is the finding.
  return !running.some(
    (job) =>
      standsInWay(job, lane) &&
      (job.task === lane.task || look.explained(job.culprit.type, job.culprit.name)),
  );
}

async function observe(look: Look, lanes: Some<WaitingLane>): Promise<Observation> {
  const [first] = lanes;
  const { why, queue, stillMs } = first;
  const waiting = await countWaiting(look, lanes);
  const queues = [...new Set(lanes.map((lane) => lane.queue))];
  const kind = why.cause?.kind;
  const subject: Subject =
    why.cause && (kind === "task" || kind === "pool" || kind === "node")
      ? { type: kind, name: why.cause.name }
      : { type: "queue", name: queue };
  const { facts, links } = waitingEvidence(waiting, lanes);
  const forgotten = stillMs >= FORGOTTEN_FACTOR * thresholdsOf(look.settings).stalledAfter;
  const noWorkers = why.reason === "pool-full" && look.settings.pools.get(first.pool ?? "")?.workers === 0;
  return {
    cause: causeOf(first),
    severity: forgotten || noWorkers ? "critical" : "warning",
    subject,
    summary: `${queues.length > 1 ? "Queues" : "Queue"} ${listed(queues)} ${queues.length > 1 ? "are" : "is"} not draining. ${why.message}.${waitingSentence(waiting)}`,
    harm: { extent: [waiting.waiting, stillMs], diagnosis: why.reason },
    evidence: {
      facts: [
        { label: "Reason", value: why.reason },
        { label: "None has started for", value: Math.round(stillMs), format: "duration" },
        ...facts,
      ],
      links: [{ label: "Queues", href: consoleUrl("/queues") }, ...links],
    },
    remedies: stallRemedies(look, first, counted(waiting.waiting, "waiting job", waiting.capped)),
    explains: lanes.flatMap((lane): Subject[] => [
      { type: "queue", name: lane.queue },
      { type: "task", name: lane.task },
    ]),
  };
}

async function countHeld(sql: Sql, rule: string): Promise<number> {
  const [{ count }] = await indexedRead(
    sql,
    (tx) => tx<[{ count: number }]>`
      select count(*)::int from (select from signalbox.job where rule = ${rule} and held limit ${COUNT_CAP}::int) counted`,
  );
  return count;
}

/** The writes whose jobs the hold has killed get none unless those are rerun, so that comes first. */
function activations(rule: string, jobs: string, stopped: number): Offer[] {
  const releasing = `Activate rule ${rule}, and release ${jobs}`;
  const lost = `${counted(stopped, "job")} that its deactivation stopped`;
  const withRerun: Offer = {
    id: "resume-and-rerun",
    label: "Activate and rerun",
    ...previewed(`${releasing}. Also rerun ${lost}`, "Deploy the fix first."),
    steps: [{ do: "activate-rule", rule, rerun: true }],
  };
  const alone: Offer = {
    id: "resume",
    label: "Activate the rule",
    ...previewed(releasing, stopped ? `Leave ${lost} in History.` : ""),
    steps: [{ do: "activate-rule", rule }],
  };
  return stopped ? [withRerun, alone] : [alone];
}

/** A rule that holds jobs is a pause too, though they never become ready. One that is off may hold some as well. */
async function heldRules({ sql, settings }: Look): Promise<Observation[]> {
  const { stalledAfter } = thresholdsOf(settings);
  const held = await sql<{ name: string; by: string; state: string; heldMs: number }[]>`
    select name, state, changed_by as by, date_part('epoch', now() - changed_at) * 1000 as "heldMs" from signalbox.rule
    where state <> 'active' and changed_at < now() - ${stalledAfter}::float8 * interval '1 ms'`;
  const rules = await Promise.all(
    held.map(async (rule) => {
      const [{ stopped }] = await sql<[{ stopped: number }]>`
        select count(*)::int as stopped from (${stoppedJobs(sql, rule.name)}) jobs`;
      return { ...rule, stopped, count: await countHeld(sql, rule.name) };
    }),
  );
  return rules
    .filter(({ count }) => count > 0)
    .map(({ name, state, by, heldMs, count, stopped }) => {
      const jobs = counted(count, "job", count === COUNT_CAP);
      const href = consoleUrl("/triggers", { query: { rule: name } });
      return {
        cause: `stalled:rule:${name}`,
        severity: heldMs >= FORGOTTEN_FACTOR * stalledAfter ? "critical" : "warning",
        subject: { type: "rule", name },
        summary: `Rule ${name} was ${state === "held" ? "put on hold" : "switched off"} by ${by} ${formatDuration(heldMs)} ago, and holds ${jobs}.`,
        harm: { extent: [count, heldMs] },
        evidence: {
          facts: [{ label: "Held jobs", value: count, href }],
          links: [{ label: "Rules", href: consoleUrl("/rules") }],
        },
        remedies: activations(name, jobs, stopped),
      };
    });
}

export const queueStalled: Detector = {
  kind: "queue-stalled",
  async detect(look) {
    const running = await look.once(runningJobs);
    const stalled = (await look.once(waitingLanes)).filter((lane) => isStalled(look, lane, running));
    const found = await Promise.all(groupBy(stalled, causeOf).map((lanes) => observe(look, lanes)));
    return [...found, ...(await heldRules(look))];
  },
};
