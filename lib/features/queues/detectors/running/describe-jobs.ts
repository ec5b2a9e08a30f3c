import { consoleUrl } from "../../../../model/api/url";
import { groupBy, type Some } from "../../../../model/group-by";
import { counted, listed } from "../../../../model/text/words";
import { inSteps, jobHref, stepFacts, type Observation, type Pass } from "../../../findings";
import type { Evidence, Fact, Holder, Subject } from "../../../findings/model/api";
import type { Harm } from "../../../findings/model/worst-moment";
import type { RunningJob } from "./running-jobs";
import { holderRemedy, stopRemedies } from "./stop-remedies";
import type { StuckGroup } from "./stuck-jobs";
import { formatUsual } from "./usual-duration";

const JOBS_LINKED = 3;

const ACTIVITY = {
  spinning: "Spinning: it computes and never yields",
  awaiting: "Awaiting: a timer, or a call with no answer",
  blocked: "Blocked in a native call",
  locked: "Waiting for a database lock",
};

function holderName({ jobId, pid, application, state }: Holder): string {
  const about = [application, state].filter(Boolean).join(", ");
  return jobId ? `job ${jobId}` : `session ${pid}${about && ` (${about})`}`;
}

/** ", all awaiting at rules/notify.ts:14", or as much of that as is known. */
export function locationPhrase(stuck: StuckGroup | undefined): string {
  if (!stuck) return "";
  const { jobs, stacks, holder } = stuck;
  const at = stacks?.code
    ? `${inSteps(...stacks.steps)} at ${stacks.code.frame.file}:${stacks.code.frame.line}`
    : "";
  if (holder) return `, waiting${at} for a lock held by ${holderName(holder)}`;
  if (stacks?.host) return `, awaiting a reply from ${stacks.host}`;
  if (!stacks?.code) return stacks?.mode === "blocked" ? ", blocked in a native call" : "";
  const { there, sampled, mode } = stacks;
  const ofSample = there === sampled ? "all those sampled " : `${there} of ${sampled} sampled `;
  const share = there === jobs.length ? "all " : ofSample;
  return `, ${jobs.length === 1 ? "" : share}${mode === "unknown" ? at.trim() : mode + at}`;
}

export function behindSentence(stuck: StuckGroup | undefined): string {
  if (!stuck?.behind.length) return "";
  const names = groupBy(stuck.behind, ({ cause }) => cause).map(([job]) => job.subject.name);
  return ` ${stuck.holder ? "The same lock" : "A lock of theirs"} holds up ${counted(stuck.behind.length, "job")} of ${listed(names)}.`;
}

function stuckFacts({ usual, limitMs, stacks, holder }: StuckGroup): Fact[] {
  const activity = holder ? "locked" : (stacks?.mode ?? "unknown");
  return [
    ...(activity === "unknown" ? [] : [{ label: "Doing", value: ACTIVITY[activity] }]),
    ...(stacks?.host ? [{ label: "Host", value: stacks.host }] : []),
    ...stepFacts(...(stacks?.steps ?? [])),
    { label: "Usual duration", value: usual ? formatUsual(usual) : "unknown: none has completed" },
    { label: "Stuck after", value: limitMs, format: "duration" },
  ];
}

/** The same for every kind that blames running jobs, since one finding passes from kind to kind. */
export function harmOfJobs(jobs: Some<RunningJob>, stuck: StuckGroup | undefined, waiting: number): Harm {
  const { holder, stacks, behind = [] } = stuck ?? {};
  const { file, function: name } = stacks?.code?.frame ?? {};
  const diagnosis = holder
    ? `lock:${holder.pid}`
    : (stacks?.host ?? (file && `${stacks?.mode}:${file}:${name}`));
  return { extent: [jobs.length + behind.length, waiting, jobs[0].ranMs], diagnosis };
}

type JobsDescription = Required<
  Pick<Observation, "subject" | "evidence" | "remedies" | "explains" | "reach" | "incomplete">
>;

/** What every finding that blames running jobs has in common. `waiting` is the evidence on the jobs that wait for them. */
export async function describeJobs(
  pass: Pass,
  jobs: Some<RunningJob>,
  stuck: StuckGroup | undefined,
  waiting: Evidence,
): Promise<JobsDescription> {
  const [{ subject, pool, ranMs }] = jobs;
  const { stacks, holder, behind = [] } = stuck ?? {};
  const running = consoleUrl("/transactions", { query: { [subject.type]: subject.name } });
  const facts: Fact[] = [
    { label: stuck ? "Stuck jobs" : "Running", value: (stuck?.jobs ?? jobs).length, href: running },
    { label: "Longest run", value: ranMs, format: "duration" },
    ...(stuck ? stuckFacts(stuck) : []),
    { label: "Pool", value: pool, href: consoleUrl("/workers", { query: { pool } }) },
    { label: "Nodes", value: listed([...new Set(jobs.map(({ node }) => node))]) },
  ];
  const links = [
    ...jobs.slice(0, JOBS_LINKED).map(({ id }) => ({ label: `Job ${id}`, href: jobHref(id) })),
    ...(subject.type === "rule" ? [{ label: "Rules", href: consoleUrl("/rules") }] : []),
  ];
  const code = stacks?.code && {
    ...stacks.code,
    activity: holder ? ("locked" as const) : stacks.code.activity,
  };
  const stops = await stopRemedies(pass, stuck?.jobs ?? jobs);
  const blamed = groupBy([...jobs, ...behind], ({ cause, task }) => cause + task).map(([job]) => job);
  return {
    subject,
    evidence: {
      facts: [...facts, ...waiting.facts],
      links: [...links, ...waiting.links],
      code,
      holder,
    },
    remedies: [...(holder ? [holderRemedy(holder)] : []), ...stops],
    explains: blamed.flatMap((job): Subject[] => [job.subject, { type: "task", name: job.task }]),
    reach: { since: pass.now - ranMs },
    incomplete: stacks?.awaited ?? false,
  };
}
