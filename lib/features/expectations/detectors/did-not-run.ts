import { consoleUrl } from "../../../model/api/url";
import { formatCount, listed } from "../../../model/text/words";
import type { Detector, Observation, Pass } from "../../findings";
import { liveNodes } from "../../nodes";
import { readDroppedSchedules, readSchedulesOf, type DeclaredSchedule } from "../../subscriptions";
import { seenToAt } from "../due";
import { readExpectations, withLastCompletions, type StoredExpectation } from "../read-expectations";
import { diagnoseTask } from "./diagnose-task";
import { findLate, ONE_BY_ONE } from "./find-late";
import { observeCheckIn } from "./late-check-in";
import { observeLateTask, observeUnscheduledTask } from "./late-task";
import { skipOffer } from "./missed";
import { readTaskJobs } from "./read-task-jobs";
import { observeDropped } from "./schedules";

function observeRest(rest: StoredExpectation[]): Observation | undefined {
  const [first] = rest;
  if (!first) return;
  const names = rest.map(({ name }) => name);
  const what = rest.length === 1 ? "task or check-in has" : "tasks or check-ins have";
  return {
    cause: "did-not-run:others",
    severity: "critical",
    subject: { type: first.kind, name: first.name },
    summary: `${formatCount(rest.length)} more ${what} not run as expected: ${listed(names)}.`,
    harm: { extent: [rest.length] },
    evidence: {
      facts: [{ label: "Overdue", value: listed(names, 100) }],
      links: [{ label: "Tasks", href: consoleUrl("/queues") }],
    },
    remedies: [skipOffer(rest)],
  };
}

async function observeLate(
  pass: Pass,
  late: StoredExpectation[],
  dropped: DeclaredSchedule[],
): Promise<Observation[]> {
  const tasks = late.filter(({ kind }) => kind === "task");
  const checkIns = late.flatMap((stored) => (stored.kind === "check-in" ? observeCheckIn(pass, stored) : []));
  if (tasks.length === 0) return checkIns;
  const jobs = await readTaskJobs(pass, tasks);
  const schedules = [
    ...dropped,
    ...(await readSchedulesOf(
      pass.sql,
      tasks.map(({ name }) => name),
    )),
  ];
  const anyNode = (await pass.once(liveNodes)).length > 0;
  const observed = tasks.map((stored) => {
    const own = schedules.filter(({ task }) => task === stored.name);
    const isDropped = ({ id }: DeclaredSchedule): boolean => dropped.some((each) => each.id === id);
    const schedule = own.find((each) => each.catchesUp && !isDropped(each)) ?? own[0];
    const diagnosis = diagnoseTask(pass, stored, jobs.get(stored.name) ?? {}, schedule, anyNode);
    return observeLateTask(pass, stored, diagnosis, schedule);
  });
  return [...checkIns, ...observed];
}

/**
 * A task with an `expect` has one finding, whatever its schedules. Once it has completed a job since one was dropped, as after
 * a rename, or a run has been skipped, its `expect` alone decides.
 */
async function observeSchedules(
  pass: Pass,
  dropped: DeclaredSchedule[],
  all: StoredExpectation[],
  late: StoredExpectation[],
): Promise<Observation[]> {
  if (dropped.length === 0) return [];
  const isOf = (task: string) => (stored: StoredExpectation) =>
    stored.kind === "task" && stored.name === task;
  const expected = await withLastCompletions(
    pass.sql,
    all.filter((stored) => dropped.some(({ task }) => isOf(task)(stored))),
  );
  const nodes = await pass.once(liveNodes);
  return dropped.flatMap((schedule) => {
    const stored = expected.find(isOf(schedule.task));
    if (!stored)
      return observeDropped(
        schedule,
        nodes.some(({ declares }) => declares.tasks.includes(schedule.task)),
      );
    const ranSince = seenToAt(stored) > (schedule.dropped?.at.getTime() ?? pass.now);
    return ranSince || late.some(isOf(schedule.task)) ? [] : observeUnscheduledTask(pass, stored, schedule);
  });
}

/** It does not give way to what explains it: a missed deadline is news of its own, and may have an alert of its own. */
export const didNotRun: Detector = {
  kind: "did-not-run",
  order: 120,
  async detect(pass) {
    const all = await readExpectations(pass.sql);
    const dropped = await readDroppedSchedules(pass.sql, { flag: !pass.preview });
    const late = await findLate(pass, all);
    return [
      ...(await observeLate(pass, late.slice(0, ONE_BY_ONE), dropped)),
      observeRest(late.slice(ONE_BY_ONE)),
      ...(await observeSchedules(pass, dropped, all, late)),
    ];
  },
};
