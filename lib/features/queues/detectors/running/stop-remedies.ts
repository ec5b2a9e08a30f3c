import { selectJobs } from "../../../../engine/store";
import type { Some } from "../../../../model/group-by";
import { isBuiltInTask } from "../../../../model/jobs/built-in";
import { LIVE_STATES } from "../../../../model/states";
import { WRITE_TASK } from "../../../../model/sync";
import { willDo } from "../../../../model/text/effects";
import { counted } from "../../../../model/text/words";
import { COUNT_CAP } from "../../../../server/status-parts";
import { jobHref, previewed, type Offer, type Pass, type RemedyStep } from "../../../findings";
import type { Holder } from "../../../findings/model/api";
import { countWaiting, waitingLanes } from "../../../nodes";
import { deactivationEffects } from "../../../rules/model/effects";
import { runningJobs, type RunningJob } from "./running-jobs";

/** The first loses no write. An async rule has a second, which discards them. */
async function ruleRemedies(pass: Pass, rule: string, sync: boolean): Promise<Some<Offer>> {
  const running = (await pass.once(runningJobs)).filter((job) => job.rule === rule).length;
  const state = LIVE_STATES.filter((each) => each !== "running");
  const waiting = selectJobs(pass.sql, { state, rule, limit: COUNT_CAP + 1 });
  const [counts] = await pass.sql<[{ waiting: number; parked: number; workItems: number }]>`
    select count(*)::int as waiting, count(*) filter (where state = 'parked')::int as parked,
      count(*) filter (where state <> 'parked' and item_of is not null)::int as "workItems"
    from (${waiting}) j`;
  function killing(verb: "hold" | "cancel"): string {
    if (counts.waiting > COUNT_CAP)
      return `Kill ${counted(running, "running job")} and ${verb} ${counted(COUNT_CAP, "trigger", true)}`;
    const options = { kill: true, hold: verb === "hold", purge: verb === "cancel" };
    return willDo(deactivationEffects({ when: "async", running, ...counts }, options));
  }
  const touches = sync ? `Kill ${counted(running, "write")} and roll back` : killing("hold");
  const afterwards = sync
    ? `Later writes skip rule ${rule} until it is activated.`
    : `No write is missed: the jobs of rule ${rule} wait until it is activated, which offers to rerun those killed.`;
  const deactivate: Offer = {
    id: "deactivate-rule",
    label: "Deactivate the rule",
    ...previewed(touches, afterwards),
    destructive: true,
    steps: [{ do: "deactivate-rule", rule, kill: true, purge: false, hold: !sync }],
  };
  if (sync) return [deactivate];
  const missed = `Writes made while rule ${rule} is off never fire it, not even once it is active again.`;
  const discard: Offer = {
    id: "discard-rule",
    label: "Switch off and discard",
    ...previewed(killing("cancel"), missed),
    destructive: true,
    steps: [{ do: "deactivate-rule", rule, kill: true, purge: true }],
  };
  return [deactivate, discard];
}

/** Ways to get workers back from these jobs, which are of one rule or task. The one that best keeps them free comes first. */
export async function stopRemedies(pass: Pass, jobs: Some<RunningJob>): Promise<Offer[]> {
  const [{ task, rule }] = jobs;
  const killing: RemedyStep = { do: "kill-jobs", ids: jobs.map(({ id }) => id) };
  const these = counted(jobs.length, task === WRITE_TASK ? "running write" : "running job");
  const lanes = (await pass.once(waitingLanes)).filter(
    (lane) => lane.task === task && lane.why.reason !== "paused",
  );
  const { waiting, capped } = await countWaiting(pass, lanes);
  const more = counted(waiting, "waiting job", capped);
  const kill: Offer = {
    id: "kill-jobs",
    label: jobs.length === 1 ? "Kill the job" : "Kill the jobs",
    ...previewed(`Kill ${these}`, waiting ? `${more} of the same task will start next.` : ""),
    destructive: true,
    steps: [killing],
  };
  if (!rule && isBuiltInTask(task)) return [kill];
  const pausing = `task ${task}${waiting ? `, which keeps ${more} for when it is resumed` : ""}.`;
  const pause: Offer = {
    id: "pause-task",
    label: "Pause the task and kill",
    preview: `Kill ${these}, and pause ${pausing}`,
    note: `Pause ${pausing}`,
    destructive: true,
    steps: [{ do: "change", kind: "task", name: task, patch: { paused: true } }, killing],
  };
  const [switchOff, ...drastic] = rule ? await ruleRemedies(pass, rule, task === WRITE_TASK) : [pause];
  return [...(waiting > 0 || (rule && jobs.length > 1) ? [switchOff, kill] : [kill, switchOff]), ...drastic];
}

export function holderRemedy({ pid, jobId, since }: Holder): Offer {
  if (jobId) {
    return {
      id: "kill-holder",
      label: "Kill the lock's holder",
      preview: `Kill job ${jobId}, which rolls its transaction back and frees the lock.`,
      note: `It is job ${jobId}. That rolls its transaction back and frees the lock.`,
      destructive: true,
      steps: [{ do: "kill-jobs", ids: [jobId] }],
      href: jobHref(jobId),
    };
  }
  const offer = { id: "end-session", label: "End the session that holds the lock" };
  // A session of another role shows no transaction, and one that holds an advisory lock may have none.
  const byHand = `Have its owner release the lock, or run: select pg_terminate_backend(${pid})`;
  if (!since) return { ...offer, preview: byHand };
  const preview = `End database session ${pid}, which rolls its transaction back and frees the lock.`;
  return { ...offer, preview, destructive: true, steps: [{ do: "end-session", pid, since }] };
}
