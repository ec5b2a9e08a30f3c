import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { dropExpiredHistory, runNow, selectJobs, stopJobs } from "../../engine/store";
import type { Retention } from "../../model/config/settings";
import { SignalboxError } from "../../model/errors";
import { cameLater, hasDone, sentences, type Effect } from "../../model/text/effects";
import { counted } from "../../model/text/words";
import { confirmedIn } from "../../server/plans/id-set";
import { tidyEvents } from "../events";
import { planIds, plannedIds, type StepCall, type StepHandlers, type StepResult } from "../findings";

declare module "../findings/model/remedy" {
  interface StepFields {
    "kill-jobs": { ids: string[] };
    "run-job-now": { id: string };
    /** Cancels them, and kills any that is running. */
    "set-jobs-aside": { ids: string[] };
    /** `since` is when its transaction began, so that a session which has moved on is left alone. */
    "end-session": { pid: number; since: string };
    "drop-history": { retention: Retention };
  }
}

function toKill(sql: Queryable, ids: readonly string[]): postgres.Fragment {
  return sql`select id from (${selectJobs(sql, { id: ids, state: ["prefetched", "running", "parked"] })}) j`;
}

function killJobs(call: StepCall, { ids: offered }: { ids: string[] }): Promise<StepResult> {
  const { sql, actor, audit } = call;
  return transaction(sql, async (tx) => {
    const jobs = await tx<{ id: string; planned: boolean }[]>`
      select id, ${confirmedIn(tx, plannedIds(call))} as planned from (${toKill(tx, offered)}) jobs`;
    const chosen = jobs.filter((job) => job.planned).map((job) => job.id);
    const { ended, requested } = await stopJobs(tx, chosen, "kill", actor);
    const ids = [...ended, ...requested];
    const message = sentences(`Killed ${counted(ids.length, "job")}`, cameLater(jobs.length - chosen.length));
    const note = ids.length === 1 ? { target: ids[0] } : { detail: { message, ids } };
    if (ids.length > 0) await audit(tx, { action: "job.kill", ...note });
    return { did: message, killed: ids };
  });
}

function toSetAside(sql: Queryable, ids: readonly string[]): postgres.Fragment {
  return sql`select id from (${selectJobs(sql, { id: ids, state: "live" })}) j`;
}

function setJobsAside(call: StepCall, { ids: offered }: { ids: string[] }): Promise<StepResult> {
  const { sql, actor, audit } = call;
  return transaction(sql, async (tx) => {
    const jobs = await tx<{ id: string; planned: boolean }[]>`
      select id, ${confirmedIn(tx, plannedIds(call))} as planned from (${toSetAside(tx, offered)}) jobs`;
    let left = jobs.filter((job) => job.planned).map((job) => job.id);
    const later = cameLater(jobs.length - left.length);
    const effects: Effect[] = [];
    for (const action of ["cancel", "kill"] as const) {
      const { ended, requested } = await stopJobs(tx, left, action, actor);
      const ids = [...ended, ...requested];
      if (ids.length === 0) continue;
      left = left.filter((id) => !ids.includes(id));
      const effect: Effect = [action, ids.length, "job"];
      const note = ids.length === 1 ? { target: ids[0] } : { detail: { message: hasDone([effect]), ids } };
      await audit(tx, { action: `job.${action}`, ...note });
      effects.push(effect);
    }
    return { did: sentences(hasDone(effects) || "Nothing was left to set aside", later) };
  });
}

async function endSession(sql: Queryable, pid: number, since: string): Promise<void> {
  const terminate = sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where pid = ${pid}::int and abs(date_part('epoch', xact_start - ${since}::timestamptz)) < 0.002`;
  const ended = await terminate.catch((error: unknown) => {
    if ((error as { code?: string }).code !== "42501") throw error;
    const advice = `As a role with pg_signal_backend, run: select pg_terminate_backend(${pid})`;
    throw new SignalboxError("conflict", `Signalbox's database role may not end session ${pid}. ${advice}`);
  });
  if (ended.length === 0)
    throw new SignalboxError("conflict", `Session ${pid} has ended that transaction already.`);
}

export const remedySteps: StepHandlers = {
  "kill-jobs": {
    plan: ({ sql }, { ids }) => planIds(sql, toKill(sql, ids), "kill", "running job"),
    run: killJobs,
  },
  "set-jobs-aside": {
    plan: ({ sql }, { ids }) => planIds(sql, toSetAside(sql, ids), "cancel", "job"),
    run: setJobsAside,
  },
  "run-job-now": {
    run: ({ sql, audit }, { id }) =>
      transaction(sql, async (tx) => {
        if ((await runNow(tx, [id])) === 0) return { did: `job ${id} had stopped waiting already` };
        await audit(tx, { action: "job.run-now", target: id });
        return { did: `made job ${id} due now` };
      }),
  },
  "end-session": {
    async run({ sql, audit }, { pid, since }) {
      await endSession(sql, pid, since);
      await audit(sql, { action: "database.end-session", target: String(pid) });
      return { did: `ended database session ${pid}` };
    },
  },
  "drop-history": {
    async run({ sql, audit }, { retention }) {
      // First, since days that have been dropped stay so if a later one fails.
      await audit(sql, { action: "history.drop", detail: { retention } });
      await dropExpiredHistory(sql, retention);
      await tidyEvents(sql, retention.events);
      return { did: "dropped the old history" };
    },
  },
};
