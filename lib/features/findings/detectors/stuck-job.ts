import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/words";
import { behindSentence, culpritHarm, describeCulprit, whereClause } from "../describe-culprit";
import type { Detector, Look, Observation } from "../detector";
import { readHold } from "../pool-hold";
import { countWaiting, waitingLanes, type WaitingLane } from "../reads/lanes";
import { stuckGroups, type Stuck } from "../reads/stuck";
import { waitingEvidence, waitingSentence } from "../sufferers";
import { named, upTo } from "../words";

/** Whether a lane waits under a limit that these jobs use up. */
function limitedBy({ task, queue, why }: WaitingLane, { jobs }: Stuck): boolean {
  if (why.reason === "task-limit" || why.reason === "key-limit") return jobs.some((job) => job.task === task);
  if (why.reason === "queue-limit") return jobs.some((job) => job.queue === queue);
  return why.reason === "global-limit";
}

async function observe(look: Look, stuck: Stuck, all: readonly Stuck[]): Promise<Observation> {
  const { cause, jobs, usual } = stuck;
  const [{ culprit, pool, ranMs }] = jobs;
  const hold = await readHold(look, pool, jobs);
  const stuckInPool = all
    .flatMap((group) => [...group.jobs, ...group.behind])
    .filter((job) => job.pool === pool && job.inPlace).length;
  const jammed = hold.full && stuckInPool * 2 >= hold.size;
  const limited = (await look.once(waitingLanes)).filter((lane) => limitedBy(lane, stuck));
  const lanes = [...limited, ...(jammed ? hold.lanes : [])];
  const waiting = await countWaiting(look, lanes);
  const described = await describeCulprit(look, jobs, stuck, waitingEvidence(waiting, lanes));

  const what =
    hold.held * 2 >= hold.size && hold.held > 1
      ? `has held ${hold.share} for ${formatDuration(hold.heldMs)}`
      : `has had ${counted(jobs.length, "job")} running for ${jobs.length > 1 ? "up to " : ""}${formatDuration(ranMs)}`;
  const usually = usual ? ` It usually takes ${upTo(usual.ms)}.` : "";
  const nothingStarts = stuckInPool >= hold.size || limited.some(({ stillMs }) => stillMs >= stuck.limitMs);
  return {
    ...described,
    cause,
    severity: nothingStarts ? "critical" : "warning",
    summary: `${named(culprit)} ${what}${whereClause(stuck)}.${usually}${behindSentence(stuck)}${waitingSentence(waiting)}`,
    harm: culpritHarm(jobs, stuck, waiting.waiting),
    explains: [...described.explains, ...(jammed ? hold.explains : [])],
  };
}

export const stuckJob: Detector = {
  kind: "stuck-job",
  async detect(look) {
    const all = await look.once(stuckGroups);
    return Promise.all(all.map((stuck) => observe(look, stuck, all)));
  },
};
