import { byIndex } from "../../../../db/by-index";
import type { ChoreContext, RunningChore } from "../../../engine/node/node-part";
import type { Assignment } from "../../../engine/node/workers/assignment";
import { updateJobs } from "../../../engine/store";
import { stepPattern } from "../../../model/jobs/step-pattern";
import { monotonic } from "../../../runtime/clock";
import { refuseUnknownChild } from "../children/refuse-unknown";
import type { Opened, Refused, StepRecord, StepTry } from "../model/journal";
import type { Request } from "../model/request";
import { dropRechecks, wakeJobs } from "../waits/wake-jobs";
import { beginWaits, type Beginning } from "./begin";
import { collectEndings } from "./collect";
import { inBatches } from "./in-batches";
import { storeMarks } from "./mark";
import { isDeclared, openSteps, type Opening } from "./open";
import { readResults, type Held } from "./records";
import { saveTries, showStarts, type HeldTry } from "./save";

/** A step that ends sooner than this is written once. */
const SHOWN_AFTER_MS = 150;

type Of<Op> = Extract<Request, { op: Op }>;

function unlessLost<Reply>(reply: Reply | "lost" | false | undefined): Reply {
  if (!reply || reply === "lost") throw new Error("Another attempt has taken this job over");
  return reply;
}

function notePassed({ passed }: Assignment, { name, state }: Pick<StepRecord, "name" | "state">): void {
  if (!passed || state !== "completed") return;
  passed.patterns.add(stepPattern(name));
  passed.last = name;
}

/** The node's side of the `Journal`: it stores and reads the steps of all its workers' jobs. */
export function answerWorkers(context: ChoreContext): RunningChore {
  const { sql, log, settings } = context;
  const batches = {
    open: inBatches(log, (all: Opening[]) => openSteps(sql, all)),
    save: inBatches(log, (all: HeldTry[]) => saveTries(sql, all)),
    show: inBatches(log, (all: HeldTry[]) => showStarts(sql, all)),
    begin: inBatches(log, (all: Beginning[]) => beginWaits(sql, all)),
    collect: inBatches(log, (all: (Held & Of<"collect">)[]) => collectEndings(sql, all)),
    mark: inBatches(log, (all: (Held & Of<"mark">)[]) => storeMarks(sql, all)),
  };
  const opened = new WeakMap<Assignment, Held & { timers: Map<string, NodeJS.Timeout> }>();

  async function open(assignment: Assignment, { context, undoes }: Of<"open">): Promise<Opened | Refused> {
    const { job } = assignment;
    job.hasSteps = true;
    const found = unlessLost(await batches.open.ask({ job, context, undoes }));
    if ("refused" in found) return found;
    opened.set(assignment, { jobId: found.jobId, claim: found.claim, timers: new Map() });
    const latest = found.steps.reduce<StepRecord | undefined>(
      (last, step) =>
        step.state === "completed" && (step.settled ?? 0) > (last?.settled ?? 0) ? step : last,
      undefined,
    );
    assignment.passed = { patterns: new Set(), last: latest?.name };
    const { tasks } = settings();
    const { retries, backoff } = unlessLost(tasks.get(found.task) ?? tasks.get(job.task));
    const isForOthers = !tasks.has(found.task) && (await isDeclared(sql, found.task));
    return { ...found, retries, backoff, ...(isForOthers && { isForOthers }) };
  }

  /** Each step gets all of the task's retries, whatever the steps before it have spent. */
  async function restoreRetries(
    { job }: Assignment,
    { state, tries }: Pick<StepTry, "state" | "tries">,
  ): Promise<void> {
    if (state !== "completed" || tries === 1 || job.failures === 0) return;
    job.failures = 0;
    await updateJobs(sql, { id: job.id, where: sql`j.claim = ${job.claim}::bigint` }, { failures: 0 }).catch(
      () => {},
    );
  }

  async function late({ jobId, afterMs }: Of<"late">): Promise<void> {
    await byIndex(
      sql,
      sql`
      update signalbox.step_job set linger_ms = greatest(linger_ms, ${Math.ceil(2 * afterMs + 50)}::integer)
      where job_id = ${jobId}::bigint`,
    );
    await wakeJobs(sql, [jobId]);
  }

  async function answer(request: Request, from: Assignment | undefined): Promise<unknown> {
    if (request.op === "late") return late(request);
    if (request.op === "quiet") return dropRechecks(sql, request.jobIds);
    const assignment = unlessLost(from);
    if (request.op === "open") return open(assignment, request);
    const { timers, ...held } = unlessLost(opened.get(assignment));
    function stopped(name: string): void {
      clearTimeout(timers.get(name));
      timers.delete(name);
      assignment.steps?.delete(name);
    }

    switch (request.op) {
      case "started": {
        const { start, timeoutMs } = request;
        stopped(start.name);
        (assignment.steps ??= new Map()).set(start.name, { from: monotonic(), timeoutMs });
        const show = (): unknown =>
          assignment.endedAt ??
          batches.show.ask({ ...held, ...start, ranMs: SHOWN_AFTER_MS }).catch(() => {});
        return void timers.set(start.name, setTimeout(show, SHOWN_AFTER_MS).unref());
      }
      case "committed":
        stopped(request.name);
        notePassed(assignment, { name: request.name, state: "completed" });
        return restoreRetries(assignment, { state: "completed", tries: request.tries });
      case "save": {
        const { ended } = request;
        stopped(ended.name);
        const saved = unlessLost<"stored" | StepRecord>(
          await batches.save.ask({ ...held, ...ended }, ended.result?.length),
        );
        notePassed(assignment, ended);
        await restoreRetries(assignment, ended);
        return saved === "stored" ? undefined : saved;
      }
      case "begin": {
        const { waits } = request;
        const bytes = waits.reduce((sum, { child }) => sum + 200 + (child?.payload.length ?? 0), 0);
        const refused = await refuseUnknownChild(sql, settings(), waits);
        return refused ?? unlessLost(await batches.begin.ask({ ...held, job: assignment.job, waits }, bytes));
      }
      case "collect": {
        const endings = unlessLost(await batches.collect.ask({ ...held, ...request }));
        for (const ending of endings) notePassed(assignment, ending);
        return endings;
      }
      case "mark":
        return unlessLost(await batches.mark.ask({ ...held, ...request }));
      case "read":
        return readResults(sql, held.jobId, request.settled);
    }
  }

  context.answerWorkers("steps", answer);
  return { stop: async () => Object.values(batches).forEach((each) => each.abandon()) };
}
