import { formatDuration } from "../../../model/duration";
import { counted } from "../../../model/text/words";
import { named, type Detector, type Observation, type Pass } from "../../findings";
import { countWaiting, waitingEvidence, waitingLanes, waitingSentence, type WaitingLane } from "../../nodes";
import { behindSentence, describeJobs, harmOfJobs, locationPhrase } from "./running/describe-jobs";
import { readPoolShare } from "./running/pool-share";
import { stuckGroups, type StuckGroup } from "./running/stuck-jobs";
import { formatUsual } from "./running/usual-duration";

/** Whether a lane waits under a limit that these jobs use up. */
function limitedBy({ task, queue, why }: WaitingLane, { jobs }: StuckGroup): boolean {
  if (why.reason === "task-limit" || why.reason === "key-limit") return jobs.some((job) => job.task === task);
  if (why.reason === "queue-limit") return jobs.some((job) => job.queue === queue);
  return why.reason === "global-limit";
}

async function observe(pass: Pass, stuck: StuckGroup, all: readonly StuckGroup[]): Promise<Observation> {
  const { cause, jobs, usual } = stuck;
  const [{ subject, pool, ranMs }] = jobs;
  const share = await readPoolShare(pass, pool, jobs);
  const stuckInPool = all
    .flatMap((group) => [...group.jobs, ...group.behind])
    .filter((job) => job.pool === pool && job.inPlace).length;
  const poolBlocked = share.full && stuckInPool * 2 >= share.size;
  const limited = (await pass.once(waitingLanes)).filter((lane) => limitedBy(lane, stuck));
  const lanes = [...limited, ...(poolBlocked ? share.lanes : [])];
  const waiting = await countWaiting(pass, lanes);
  const described = await describeJobs(pass, jobs, stuck, waitingEvidence(waiting, lanes));

  const what =
    share.held * 2 >= share.size && share.held > 1
      ? `has held ${share.text} for ${formatDuration(share.heldMs)}`
      : `has had ${counted(jobs.length, "job")} running for ${jobs.length > 1 ? "up to " : ""}${formatDuration(ranMs)}`;
  const usually = usual ? ` It usually takes ${formatUsual(usual)}.` : "";
  const nothingStarts =
    stuckInPool >= share.size || limited.some(({ stalledMs }) => stalledMs >= stuck.limitMs);
  return {
    ...described,
    cause,
    severity: nothingStarts ? "critical" : "warning",
    summary: `${named(subject)} ${what}${locationPhrase(stuck)}.${usually}${behindSentence(stuck)}${waitingSentence(waiting)}`,
    harm: harmOfJobs(jobs, stuck, waiting.waiting),
    explains: [...described.explains, ...(poolBlocked ? share.explains : [])],
  };
}

export const stuckJob: Detector = {
  kind: "stuck-job",
  order: 50,
  async detect(pass) {
    const all = await pass.once(stuckGroups);
    return Promise.all(all.map((stuck) => observe(pass, stuck, all)));
  },
};
