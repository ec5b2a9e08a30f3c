import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { compact } from "../../../model/lists";
import {
  blamedCode,
  errorLine,
  failedStep,
  jobHref,
  stepFacts,
  type Observation,
  type Pass,
} from "../../findings";
import type { Fact } from "../../findings/model/api";
import type { DeclaredSchedule } from "../../subscriptions";
import { dueAt } from "../due";
import type { StoredExpectation } from "../read-expectations";
import type { Diagnosis } from "./diagnose-task";
import { causeOf } from "./find-late";
import { expectationFacts, missedSentence, owedSince, skipOffer } from "./missed";
import { howDropped, removeOffer, RESTORE_OFFER, runScheduleOffer, scheduleEvidence } from "./schedules";

/** `schedule` is one that is about to catch up, else one that has been dropped, else any of its own. */
export function observeLateTask(
  { now }: Pass,
  stored: StoredExpectation,
  { reason, sentence, jobId, failure, remedies }: Diagnosis,
  schedule: DeclaredSchedule | undefined,
): Observation {
  const { name } = stored;
  const dropped = schedule?.dropped && schedule;
  const { facts = [], links = [] } = schedule ? scheduleEvidence(schedule) : {};
  const lost = dropped && `Its schedule ${dropped.name} ${howDropped(dropped)}.`;
  return {
    cause: causeOf(stored),
    severity: reason === "Still running" ? "warning" : "critical",
    subject: { type: "task", name },
    summary: compact([missedSentence(stored, now), lost, sentence]).join(" "),
    reach: { since: (stored.metAt ?? stored.countsFrom).getTime(), began: dueAt(stored) },
    // The job that cures it waits and runs for a moment, which must not pass for the cause.
    harm: { extent: [1], diagnosis: reason },
    evidence: {
      facts: compact<Fact>([
        { label: "Reason", value: reason },
        jobId && { label: "Job", value: jobId, href: jobHref(jobId) },
        failure && { label: "Error", value: errorLine(failure), format: "code" },
        ...stepFacts(failure && failedStep(failure)),
        ...expectationFacts(stored),
        ...facts,
      ]),
      links: [{ label: "Its history", href: consoleUrl("/history", { query: { task: name } }) }, ...links],
      code: failure && blamedCode(failure),
    },
    remedies: compact([
      ...remedies,
      dropped && RESTORE_OFFER,
      skipOffer([stored]),
      dropped && removeOffer(dropped),
    ]),
  };
}

/** Its schedule has been dropped, and it is not overdue yet. The same finding goes on once it is. */
export function observeUnscheduledTask(
  { now }: Pass,
  stored: StoredExpectation,
  schedule: DeclaredSchedule,
): Observation {
  const { facts, links } = scheduleEvidence(schedule);
  const dueIn = dueAt(stored) - now;
  const next =
    dueIn > 0 && dueIn < Infinity ? ` It is next expected to complete within ${formatDuration(dueIn)}.` : "";
  return {
    cause: causeOf(stored),
    severity: "warning",
    subject: { type: "task", name: stored.name },
    summary: `The schedule ${schedule.name} ${howDropped(schedule)}, so it no longer runs task ${stored.name}.${next}`,
    harm: { extent: [0] },
    evidence: { facts: [...expectationFacts(stored), ...facts], links },
    remedies: [runScheduleOffer(schedule, owedSince(stored)), RESTORE_OFFER, removeOffer(schedule)],
  };
}
