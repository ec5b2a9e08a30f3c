import type postgres from "postgres";
import { transaction, type Queryable } from "../../../db/connection";
import { dropExpiredHistory, selectJobs, stopJobs } from "../../engine/store";
import type { Retention } from "../../model/config/settings";
import { SignalboxError } from "../../model/errors";
import { cameLater, sentences } from "../../model/text/effects";
import { counted } from "../../model/text/words";
import { confirmedIn } from "../../server/plans/id-set";
import { tidyEvents } from "../events";
import { planIds, plannedIds, type StepCall, type StepHandlers, type StepResult } from "../findings";

declare module "../findings/model/remedy" {
  interface StepFields {
    "kill-jobs": { ids: string[] };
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
    return { did: message };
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
