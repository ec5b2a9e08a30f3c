import { consoleUrl } from "../../../model/api/url";
import { formatDuration } from "../../../model/duration";
import { compact } from "../../../model/lists";
import { counted } from "../../../model/text/words";
import {
  describeFailure,
  jobHref,
  type Failure,
  type Offer,
  type Pass,
  type RemedyStep,
} from "../../findings";
import type { DeclaredSchedule } from "../../subscriptions";
import type { StoredExpectation } from "../read-expectations";
import { owedSince } from "./missed";
import type { EndedJob, LiveJob, TaskJobs } from "./read-task-jobs";
import { catchUpOffer, runScheduleOffer, scheduleHref } from "./schedules";

/** A job that has only just come does not tell why those before it failed. */
const NEW_JOB_MS = 5000;

/** Why a task has not completed a job, and what would get one done. */
export interface Diagnosis {
  reason: "Never enqueued" | "Waiting" | "Still running" | "Failing" | "Stopped";
  sentence: string;
  jobId?: string;
  failure?: Failure;
  remedies: Offer[];
}

function openJob(id: string, preview: string): Offer {
  return { id: "see-job", label: `Open job ${id}`, preview, href: jobHref(id) };
}

/** The pauses that would hold a job of this task. */
function pausesOf(
  { settings }: Pass,
  task: string,
  queue = settings.tasks.get(task)?.queue ?? "",
): { kind: "task" | "queue"; name: string }[] {
  return compact([
    settings.tasks.get(task)?.paused === true && { kind: "task" as const, name: task },
    settings.queues.get(queue)?.paused === true && { kind: "queue" as const, name: queue },
  ]);
}

/** A job that is run now would only wait for these pauses, so the offer ends them first. */
function resuming(pauses: ReturnType<typeof pausesOf>, offer?: Offer): Offer[] {
  if (pauses.length === 0 || (offer && !offer.steps)) return compact([offer]);
  const steps = pauses.map((pause): RemedyStep => ({ do: "change", ...pause, patch: { paused: false } }));
  const resume = `Resume ${pauses.map(({ kind, name }) => `${kind} ${name}`).join(" and ")}, so that all its waiting jobs can start.`;
  return [
    {
      id: "resume",
      label: offer ? "Resume and run it" : `Resume the ${pauses[0]?.kind}`,
      preview: offer ? `${resume} ${offer.preview}` : resume,
      note: resume,
      steps: [...steps, ...(offer?.steps ?? [])],
    },
  ];
}

function running({ now }: Pass, { id, startedAt, failure, failures }: LiveJob): Diagnosis {
  const before = failure
    ? ` It has failed ${counted(failures, "time")}, last ${describeFailure(failure)}.`
    : "";
  return {
    reason: failure ? "Failing" : "Still running",
    sentence: `Job ${id} is still running, after ${formatDuration(now - (startedAt?.getTime() ?? now))}.${before}`,
    jobId: id,
    failure,
    remedies: [
      openJob(id, "Its stack, log and progress show what it is doing. This closes when it completes."),
    ],
  };
}

function waiting(pass: Pass, { id, task, queue, why, failure, failures, nodeId }: LiveJob): Diagnosis {
  const early = why?.reason === "backoff" || why?.reason === "not-due" || why?.reason === "debounced";
  const start: Offer | undefined = early
    ? {
        id: "run-now",
        label: failure ? "Retry it now" : "Run it now",
        preview: `Make job ${id} due now.${failure ? " Mend the cause first." : ""}`,
        steps: [{ do: "run-job-now", id }],
      }
    : undefined;
  const node = why?.reason === "paused" && why.cause?.kind === "node" && nodeId === null && why.cause.name;
  const resumeNode: Offer | false = node !== false && {
    id: "resume",
    label: "Resume the node",
    preview: `Resume node ${node}, so that it takes jobs again.`,
    steps: [{ do: "control-node", node, action: "resume" }],
  };
  const job = failure
    ? `Job ${id} has failed ${counted(failures, "time")}, last ${describeFailure(failure)}`
    : `Job ${id} is waiting`;
  return {
    reason: failure ? "Failing" : "Waiting",
    sentence: `${job}.${why ? ` ${why.message}.` : ""}`,
    jobId: id,
    failure,
    remedies: compact([
      ...resuming(pausesOf(pass, task, queue), start),
      resumeNode,
      openJob(id, "Its page says what it waits for, and offers what would let it start."),
    ]),
  };
}

function ended(pass: Pass, task: string, { id, state, finishedAt, stopBy, failure }: EndedJob): Diagnosis {
  const ago = `${formatDuration(pass.now - (finishedAt?.getTime() ?? pass.now))} ago`;
  const failed = state === "failed";
  const note = failed ? "Mend the cause first." : "It takes the same payload.";
  const rerun: Offer = {
    id: "rerun-job",
    label: "Rerun it",
    preview: `Rerun job ${id}. ${note}`,
    note,
    steps: [{ do: "bulk", request: { target: "jobs", action: "rerun", filter: { ids: [id] } } }],
  };
  return {
    reason: failed ? "Failing" : "Stopped",
    sentence: failed
      ? `Its last job, ${id}, failed ${ago}${failure ? ` ${describeFailure(failure)}` : ""}.`
      : `Its last job, ${id}, was ${state}${stopBy ? ` by ${stopBy}` : ""} ${ago}.`,
    jobId: id,
    failure: failed ? failure : undefined,
    remedies: resuming(pausesOf(pass, task), rerun),
  };
}

/** An earlier job's payload is not reused, since that would repeat its work. */
function enqueueOffer({ settings }: Pass, task: string, since: string): Offer {
  const required = settings.tasks.get(task)?.payloadSchema?.required;
  if (Array.isArray(required) && required.length > 0) {
    const preview = `Task ${task} needs a payload. Enqueue a job with one from Triggers.`;
    return {
      id: "enqueue-job",
      label: "Enqueue a job",
      preview,
      href: consoleUrl("/triggers", { query: { task } }),
    };
  }
  const preview = `Enqueue one job of task ${task}, with an empty payload.`;
  return { id: "run-now", label: "Run it now", preview, steps: [{ do: "enqueue-task", task, since }] };
}

function scheduleSentence({ now }: Pass, { name, pausedBy, problem, nextDueAt }: DeclaredSchedule): string {
  if (pausedBy !== null) return `Its schedule ${name} was paused by ${pausedBy}.`;
  if (problem) return `Its schedule ${name} has stopped: ${problem.replace(/\.$/, "")}.`;
  const dueIn = (nextDueAt?.getTime() ?? now) - now;
  return dueIn > 0 ? `Its schedule ${name} is next due in ${formatDuration(dueIn)}.` : "";
}

function neverEnqueued(
  pass: Pass,
  stored: StoredExpectation,
  schedule: DeclaredSchedule | undefined,
  anyNode: boolean,
): Diagnosis {
  const [task, since] = [stored.name, owedSince(stored)];
  const pauses = pausesOf(pass, task);
  const run =
    schedule?.catchesUp && !schedule.dropped
      ? [...resuming(pauses), catchUpOffer(schedule)]
      : resuming(pauses, schedule ? runScheduleOffer(schedule, since) : enqueueOffer(pass, task, since));
  const resumeSchedule: Offer | undefined = schedule?.pausedBy
    ? {
        id: "resume-schedule",
        label: "Resume the schedule",
        preview: "Resume it in Subscriptions, or the next run is missed too.",
        href: scheduleHref(schedule),
      }
    : undefined;
  const sentences = [
    "No job was enqueued.",
    !anyNode && "No node is running.",
    schedule && !schedule.dropped && scheduleSentence(pass, schedule),
    ...pauses.map(({ kind, name }) => `${kind === "task" ? "Task" : "Queue"} ${name} is paused.`),
  ];
  return {
    reason: "Never enqueued",
    sentence: compact(sentences).join(" "),
    remedies: compact([...run, resumeSchedule]),
  };
}

export function diagnoseTask(
  pass: Pass,
  stored: StoredExpectation,
  jobs: TaskJobs,
  schedule: DeclaredSchedule | undefined,
  anyNode: boolean,
): Diagnosis {
  const { live, ended: last } = jobs;
  const isNew = live && !live.failure && pass.now - live.runAt.getTime() < NEW_JOB_MS;
  if (last && (!live || (isNew && last.state === "failed" && last.rerunId === null)))
    return ended(pass, stored.name, last);
  if (live) return live.state === "running" ? running(pass, live) : waiting(pass, live);
  return neverEnqueued(pass, stored, schedule, anyNode);
}
