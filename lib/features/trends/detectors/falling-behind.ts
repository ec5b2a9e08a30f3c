import { compact, sumOf } from "../../../model/lists";
import type { Tally } from "../../../model/tally";
import { sentences } from "../../../model/text/effects";
import { listed } from "../../../model/text/words";
import type { Detector, Observation, Offer, Pass } from "../../findings";
import type { Fact } from "../../findings/model/api";
import { readTallySteps, sumSteps } from "../../look-back";
import { countWaiting, tasksOf, waitingEvidence, waitingSentence, type WaitingLane } from "../../nodes";
import { growthOf, isBeyondChance } from "../behind/backlog-trend";
import { ONLY_WAITS, roomRemedies, waitShareOf } from "../behind/room-remedies";
import { readEnded, trackBacklogs, type Backlog } from "../behind/track-backlogs";
import { attemptsOf } from "../time-spent";
import { recurs } from "../usual/recurs";
import { figure, percent, taskHref } from "./shared";

/** Room for the arrivals alone would never work the backlog off. */
const CATCH_UP = 1.5;
const MOST_TIMES = 8;
/** It is critical once the oldest job has waited this many windows. */
const CRITICAL_WINDOWS = 6;
const RECENT_MS = 60_000;

const FEWER_JOBS: Offer = {
  id: "send-fewer",
  label: "Send fewer jobs",
  preview:
    "If more come than were meant to, look at what enqueues the task. A key with keyMode merges jobs that repeat.",
};

/** "6 jobs a second", or for fewer "12 jobs a minute". */
function rate(perSecond: number): string {
  const [count, unit] = perSecond >= 1 ? [perSecond, "second"] : [perSecond * 60, "minute"];
  return `${figure(count)} ${figure(count) === "1" ? "job" : "jobs"} a ${unit}`;
}

async function readRecent({ sql, now }: Pass, task: string): Promise<Tally> {
  return sumSteps(
    await readTallySteps(sql, [{ from: now - RECENT_MS, to: now + RECENT_MS, seconds: 10 }], [task]),
  );
}

async function observe(pass: Pass, backlog: Backlog): Promise<Observation | undefined> {
  const { cause, lanes, since } = backlog;
  const { trendWindow } = pass.thresholds;
  const growth = growthOf(backlog, trendWindow, pass.openAs(cause) !== undefined);
  if (growth === undefined) return;
  const ended = await readEnded(pass, backlog, trendWindow);
  const [oldest] = lanes;
  const lane: WaitingLane = lanes.find(({ task }) => task === ended[0]?.task) ?? oldest;
  const { task, queue, why } = lane;
  const endedPerSecond = sumOf(ended, ({ perSecond }) => perSecond);
  if (!pass.openAs(cause)) {
    const isExplained =
      pass.explained("task", task) ||
      pass.explained("queue", queue) ||
      pass.explained("pool", lane.pool ?? "");
    if (isExplained || !isBeyondChance(backlog, growth, endedPerSecond, trendWindow)) return;
    // As long a wait at this hour of other days is a batch, which has always been worked off.
    if (
      await recurs(pass.sql, task, pass.now, (step) => step.waitMs / attemptsOf(step) >= oldest.waitedMs / 2)
    )
      return;
  }

  const [tally, waiting] = await Promise.all([readRecent(pass, task), countWaiting(pass, lanes)]);
  const arrivals = endedPerSecond + growth;
  const times = Math.min(MOST_TIMES, (CATCH_UP * arrivals) / Math.max(endedPerSecond, arrivals / MOST_TIMES));
  const room = roomRemedies(pass, lane, tally, times || CATCH_UP);
  const tasks = [...new Set([task, ...tasksOf(lanes)])];
  const waitShare = waitShareOf(tally);
  const who = tasks.length === 1 ? `Task ${task} falls` : `Tasks ${listed(tasks)} fall`;
  const onlyWaits = waitShare >= ONLY_WAITS && room[0]?.id === "switch-to-io";
  const whose = tasks.length === 1 ? "Its workers" : `The workers of ${task}`;
  const queued = waitingEvidence(waiting, lanes);
  return {
    cause,
    severity: oldest.waitedMs >= CRITICAL_WINDOWS * Math.max(trendWindow, RECENT_MS) ? "critical" : "warning",
    subject: { type: "task", name: task },
    summary:
      sentences(
        `${who} behind by ${rate(growth)}`,
        onlyWaits ? `${whose} wait ${percent(waitShare)} of the time: let it share a process` : why.message,
      ) + waitingSentence(waiting),
    harm: { extent: [waiting.waiting] },
    reach: { since },
    evidence: {
      facts: compact<Fact>([
        { label: "Arrive", value: rate(arrivals) },
        { label: "End", value: rate(endedPerSecond) },
        { label: "Held back by", value: why.message },
        waitShare > 0 && { label: "Time spent waiting", value: percent(waitShare), href: taskHref(task) },
        { label: "Behind since", value: new Date(since).toISOString(), format: "time" },
        ...queued.facts,
      ]),
      links: [{ label: `Where the time of ${task} goes`, href: taskHref(task) }, ...queued.links],
    },
    remedies: [...room, { ...FEWER_JOBS, href: taskHref(task) }],
    explains: tasks.map((name) => ({ type: "task", name })),
  };
}

export const fallingBehind: Detector = {
  kind: "falling-behind",
  order: 118,
  everyPasses: 2,
  detect: async (pass) => Promise.all((await trackBacklogs(pass)).map((backlog) => observe(pass, backlog))),
};
