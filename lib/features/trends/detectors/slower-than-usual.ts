import { formatDuration } from "../../../model/duration";
import type { Some } from "../../../model/group-by";
import { compact } from "../../../model/lists";
import { sentences } from "../../../model/text/effects";
import { counted, listed } from "../../../model/text/words";
import { PART } from "../../../model/time-parts";
import type { Detector, Observation, Offer, Pass } from "../../findings";
import type { Fact, Subject } from "../../findings/model/api";
import { readTimeNames } from "../../look-back";
import { countWaiting, waitingEvidence, waitingLanes, waitingSentence } from "../../nodes";
import { stuckGroups } from "../../queues";
import { roomRemedies } from "../behind/room-remedies";
import { findLines, type BlamedLine } from "../slower/blamed-line";
import { describeBlame } from "../slower/describe-blame";
import { groupSlowdowns } from "../slower/group-slowdowns";
import { noteCauses, readSlowdowns } from "../slower/read-slowdowns";
import type { Slowdown } from "../slower/slowdown";
import { readSuspectDeploy } from "../slower/suspect-deploy";
import { typicalMs } from "../usual/durations";
import { clockTime, figure, pauseTask, percent, taskHref } from "./shared";

const TASKS_SHOWN = 5;
/** Jobs that have waited for less are only taking their turn. */
const BACKLOG_MS = 5000;

const timesOf = ({ recent, usual }: Slowdown): number => typicalMs(recent) / usual.typicalMs;
const durationsOf = ({ recent, usual }: Slowdown): string =>
  `${formatDuration(typicalMs(recent))}, against ${formatDuration(usual.typicalMs)}`;

function accept(group: readonly Slowdown[]): Offer {
  const tasks = listed(group.map(({ task }) => task));
  return {
    id: "accept-slower",
    label: "Accept it as usual",
    preview: `From now on, compare ${tasks} only with runs since the slowdown began. No job is touched.`,
    steps: [{ do: "accept-slower", spells: group.map(({ task, since }) => ({ task, since })) }],
  };
}

async function observe(
  pass: Pass,
  cause: string,
  group: Some<Slowdown>,
  line: BlamedLine | undefined,
): Promise<Observation> {
  const [worst] = group;
  const [{ key, share, ms, usualMs }] = worst.blames;
  const tasks = group.map(({ task }) => task);
  const since = Math.min(...group.map((each) => each.since));
  const isOnePart = group.every(({ blames }) => blames[0].key === key);
  const name = isOnePart ? (await readTimeNames(pass.sql, [key])).get(key) : undefined;
  const letter = key.charAt(0);
  const words = describeBlame(letter, name, line);
  const deploy = await readSuspectDeploy(pass, worst);
  const lanes = (await pass.once(waitingLanes)).filter(
    ({ task, waitedMs }) => tasks.includes(task) && waitedMs >= BACKLOG_MS,
  );
  const waiting = await countWaiting(pass, lanes);

  const times = Math.max(...group.map(timesOf));
  const asLong = `${figure(times)} times as long as usual since ${clockTime(since, pass.now)}`;
  const what =
    group.length === 1
      ? `Task ${worst.task} takes ${asLong}: ${durationsOf(worst)}`
      : `Tasks ${listed(tasks)} take up to ${asLong}`;
  const whose = group.length > 1 && line?.code ? `In ${worst.task}, ` : "";
  const summary = sentences(
    what,
    deploy && `It began with release ${deploy.release}`,
    `${whose}${percent(share)} of the extra time is ${words.phrase}`,
  );
  const shared: Subject | undefined = name
    ? {
        type: letter === PART.http ? "host" : "database",
        name: letter === PART.http ? name : "one statement",
      }
    : undefined;
  const queued = waitingEvidence(waiting, lanes);
  const [lane] = lanes;
  return {
    cause,
    severity: "warning",
    subject: (group.length > 1 && shared) || { type: "task", name: worst.task },
    summary: summary + waitingSentence(waiting),
    harm: { extent: [group.length, times], diagnosis: line?.isAwaited ? undefined : words.label },
    reach: { since },
    evidence: {
      facts: compact<Fact>([
        ...group
          .slice(0, TASKS_SHOWN)
          .map((each) => ({ label: each.task, value: durationsOf(each), href: taskHref(each.task) })),
        group.length > TASKS_SHOWN && {
          label: "Also slower",
          value: counted(group.length - TASKS_SHOWN, "task"),
        },
        { label: "Since", value: new Date(since).toISOString(), format: "time" },
        name && { label: letter === PART.http ? "Host" : "Statement", value: name, format: "code" },
        {
          label: "Time there, in each job",
          value: `${formatDuration(ms)}, against ${formatDuration(usualMs)}`,
        },
        deploy && { label: "Release", value: deploy.release, format: "code" },
        deploy && { label: "Deployed", value: deploy.at.toISOString(), format: "time" },
        ...queued.facts,
      ]),
      links: [{ label: `Where the time of ${worst.task} goes`, href: taskHref(worst.task) }, ...queued.links],
      code: line?.code,
    },
    remedies: compact<Offer>([
      deploy && {
        id: "roll-back",
        label: "Compare the releases",
        preview: `If release ${deploy.release} brought this, roll it back. The task's page compares it with the one before.`,
        href: taskHref(worst.task),
      },
      { id: "see-why", label: words.label, preview: words.advice, href: taskHref(worst.task) },
      accept(group),
      group.length === 1 && pauseTask(worst.task),
      ...(lane
        ? roomRemedies(
            pass,
            lane,
            (group.find(({ task }) => task === lane.task) ?? worst).recent,
            Math.min(4, times),
          )
        : []),
    ]),
    explains: tasks.map((task) => ({ type: "task", name: task })),
    incomplete: line?.isAwaited,
  };
}

export const slowerThanUsual: Detector = {
  kind: "slower-than-usual",
  order: 112,
  everyPasses: 3,
  async detect(pass) {
    const stuck = (await pass.once(stuckGroups)).flatMap(({ jobs, behind }) => [...jobs, ...behind]);
    // A full pool or a backlog may be what the slowdown has caused. These are causes of their own.
    const skips = (task: string): boolean =>
      pass.settings.tasks.get(task)?.paused !== false ||
      pass.openAs(`failing-task:${task}`) !== undefined ||
      stuck.some((job) => job.task === task);
    const slowdowns = (await readSlowdowns(pass, skips)).filter(
      // Jobs that spin take the cores of the others.
      ({ cause, blames }) => cause !== undefined || stuck.length === 0 || blames[0].key !== PART.blocked,
    );
    const groups = [...groupSlowdowns(pass, slowdowns)];
    noteCauses(pass, new Map(groups.flatMap(([cause, group]) => group.map(({ task }) => [task, cause]))));
    const lines = await findLines(
      pass,
      groups.map(([, [worst]]) => worst),
    );
    return Promise.all(groups.map(([cause, group]) => observe(pass, cause, group, lines.get(group[0].task))));
  },
};
