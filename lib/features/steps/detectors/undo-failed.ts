import { byIndex } from "../../../../db/by-index";
import { selectJobs } from "../../../engine/store";
import { groupBy, type Some } from "../../../model/group-by";
import type { JobError } from "../../../model/jobs/evidence";
import { compact } from "../../../model/lists";
import { maskStep } from "../../../model/masking/mask-step";
import { counted, formatCount } from "../../../model/text/words";
import {
  blamedCode,
  describeFailure,
  errorLine,
  jobHref,
  previewed,
  type Detector,
  type Failure,
  type Observation,
  type Pass,
} from "../../findings";
import type { Fact } from "../../findings/model/api";
import { UNDO_NOT_FOUND, UNDO_PREFIX } from "../model/step";

/** Of all tasks together. More show as these are dealt with. */
const MOST_JOBS = 1000;

interface Left {
  task: string;
  id: string;
  undoId: string;
}

/** The first undo of this job that failed. There is none if its job was stopped, or failed before it came to one. */
async function readFailure(
  { sql }: Pass,
  { id, undoId }: Left,
): Promise<(Failure & { step?: string }) | undefined> {
  const [row] = await sql<{ name: string | null; error: JobError | null; at: Date; payload: unknown }[]>`
    select s.name, coalesce(s.error, u.error) as error, u.finished_at as at,
      (select payload from (${selectJobs(sql, { state: "finished", id })}) j) as payload
    from (${selectJobs(sql, { state: "finished", id: undoId })}) u left join lateral (
      select name, error from signalbox.step where job_id = ${id}::bigint and kind = 'undo' and state = 'failed'
      order by position limit 1) s on true`;
  if (!row?.error) return undefined;
  const { name, error, at, payload } = row;
  const step = name === null ? undefined : maskStep(name.slice(UNDO_PREFIX.length), payload);
  return { jobId: undoId, error: { ...error, step: undefined }, stack: null, at, payload, step };
}

async function observe(pass: Pass, jobs: Some<Left>, isCapped: boolean): Promise<Observation> {
  const [first] = jobs;
  const { task, id } = first;
  const ids = jobs.map((job) => job.id);
  const failure = await readFailure(pass, first);
  const step = failure?.step === undefined ? "a step" : `step ${failure.step}`;
  const isUnreached = failure?.error.name === UNDO_NOT_FOUND;
  const cause = !failure
    ? "its undo was stopped"
    : isUnreached
      ? `the code no longer reaches the undo of ${step}`
      : `the undo of ${step} has failed ${describeFailure(failure)}`;
  const count = counted(jobs.length, "job", isCapped);
  return {
    cause: `undo-failed:${task}`,
    severity: "critical",
    subject: { type: "task", name: task },
    summary:
      jobs.length === 1
        ? `Job ${id} of task ${task} is left half undone: ${cause}.`
        : `${count} of task ${task} are left half undone. In job ${id}, ${cause}.`,
    harm: { extent: [jobs.length] },
    evidence: {
      facts: compact<Fact>([
        { label: "Jobs", value: formatCount(jobs.length, isCapped) },
        { label: "First job", value: id, href: jobHref(id) },
        failure?.step !== undefined && { label: "Step", value: failure.step, format: "code" },
        failure && !isUnreached && { label: "Error", value: errorLine(failure), format: "code" },
      ]),
      links: [],
      code: failure && blamedCode(failure),
    },
    remedies: [
      {
        id: "retry-undo",
        label: jobs.length === 1 ? "Retry the undo" : "Retry the undos",
        ...previewed(
          `Retry ${counted(jobs.length, "undo")}`,
          "Mend the cause first. Steps that have been undone are not undone again.",
        ),
        steps: [{ do: "retry-undos", ids }],
      },
      {
        id: "settle-undo",
        label: "Mark as settled",
        ...previewed(
          `Stop reporting ${counted(jobs.length, "undo")}`,
          "Nothing runs. Do this once you have undone the steps by hand.",
        ),
        steps: [{ do: "settle-undos", ids }],
        destructive: true,
      },
      {
        id: "see-job",
        label: `Open job ${id}`,
        preview: "Its page shows each step and its undo.",
        href: jobHref(id),
      },
    ],
    reach: { failsNone: true },
  };
}

export const undoFailed: Detector = {
  kind: "undo-failed",
  order: 105,
  async detect(pass) {
    const { sql } = pass;
    const left = await byIndex(
      sql,
      sql<Left[]>`
      select task, job_id as id, undo_job_id as "undoId" from signalbox.step_job where undo = 'failed'
      order by task, job_id limit ${MOST_JOBS}::integer`,
    );
    const lastTask = left.length === MOST_JOBS ? left.at(-1)?.task : undefined;
    const observations = [];
    for (const jobs of groupBy(left, ({ task }) => task))
      observations.push(await observe(pass, jobs, jobs[0].task === lastTask));
    return observations;
  },
};
