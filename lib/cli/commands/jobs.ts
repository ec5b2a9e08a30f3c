import { noSuchJob } from "../../jobs/job-state";
import { readJob } from "../../jobs/read-job";
import { runNow, setPriority } from "../../jobs/reschedule";
import { idParamsSchema, numberParam } from "../../model/api/common";
import { jobListQuerySchema, jobPatchSchema } from "../../model/api/jobs";
import type { Job } from "../../model/job";
import { LIVE_STATES } from "../../model/states";
import { validate } from "../../model/validate";
import { changeWaitingJob, stopJob } from "../../operations/jobs/act-on-job";
import { getJobJson } from "../../operations/jobs/get-job";
import { listJobs } from "../../operations/jobs/list-jobs";
import type { DatabaseFlags } from "../flags";
import { print, printJson, table } from "../print";
import { say } from "../report";
import { callAs, withDatabase } from "../with-database";

type Flags = DatabaseFlags & { json?: boolean };
type Filters = Partial<
  Record<"state" | "task" | "queue" | "rule" | "node" | "search" | "limit" | "cursor", string>
>;

function why({ waitingFor, error }: Pick<Job, "waitingFor"> & { error: { message: string } | null }): string {
  return waitingFor ? `${waitingFor.reason}: ${waitingFor.message}` : (error?.message ?? "-");
}

export function list(flags: Flags & Filters & { waiting?: boolean }): Promise<void> {
  const { state, task, queue, rule, node, search: q, limit, cursor } = flags;
  const waiting = { order: "due", state: state ?? LIVE_STATES.filter((each) => each !== "running") };
  const query = validate(jobListQuerySchema, {
    ...{ state, task, queue, rule, node, q, limit, cursor },
    ...(flags.waiting && waiting),
  });
  return withDatabase(flags, async (sql) => {
    const page = await listJobs(sql, query);
    if (flags.json) return printJson(page);
    print(
      table([
        ["ID", "NAME", "QUEUE", "STATE", "PRIORITY", "DUE", "WHY IT WAITS, OR ITS ERROR"],
        ...page.items.map((job) => [
          job.id,
          job.name,
          job.queue,
          job.state,
          job.priority,
          job.runAt,
          why(job),
        ]),
      ]),
    );
    if (page.nextCursor) say(`For the next page, add --cursor ${page.nextCursor}`);
  });
}

export function show(id: string, flags: Flags): Promise<void> {
  validate(idParamsSchema, { id });
  return withDatabase(flags, async (sql) => {
    if (flags.json) return void process.stdout.write(`${await getJobJson(sql, id)}\n`);
    const job = await readJob(sql, id);
    if (!job) throw noSuchJob(id);
    print(
      table([
        ["Job", `${job.id} ${job.name}`],
        ["State", job.state],
        ...(job.waitingFor || job.error ? [[job.waitingFor ? "Why it waits" : "Error", why(job)]] : []),
        ["Task", job.task],
        ["Queue", job.queue],
        ["Priority", job.priority],
        ["Due", job.runAt],
        ...job.attempts.map(({ number, outcome, node, startedAt }) => [
          `Attempt ${number}`,
          `${outcome ?? "running"} on ${node}, started ${startedAt}`,
        ]),
      ]),
    );
  });
}

export function makeDue(id: string, flags: DatabaseFlags): Promise<void> {
  const params = validate(idParamsSchema, { id });
  return withDatabase(flags, async (sql) => {
    await changeWaitingJob({ ...callAs(sql, "job.run-now", id), params }, runNow);
    print([`Job ${id} is due now`]);
  });
}

export function prioritise(id: string, text: string, flags: DatabaseFlags): Promise<void> {
  const params = validate(idParamsSchema, { id });
  const body = validate(jobPatchSchema, { priority: numberParam(-Infinity, Infinity).safeParse(text).data });
  return withDatabase(flags, async (sql) => {
    const call = { ...callAs(sql, "job.set-priority", id), params };
    await changeWaitingJob(call, (tx, ids) => setPriority(tx, ids, body.priority));
    print([`Job ${id} has priority ${body.priority}`]);
  });
}

export function cancel(id: string, flags: DatabaseFlags): Promise<void> {
  const params = validate(idParamsSchema, { id });
  return withDatabase(flags, async (sql) => {
    const reply = await stopJob({ ...callAs(sql, "job.cancel", id), params }, "cancel");
    const pending = reply instanceof Response;
    print([pending ? `Job ${id} will be cancelled when its node gives it back` : `Cancelled job ${id}`]);
  });
}
