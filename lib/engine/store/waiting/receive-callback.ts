import { transaction, type Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import { lockJobs } from "../lock-jobs";
import { answersTo, isAnswered, isForLater, type CallbackRow } from "./callback-waits";
import { endWaits, hashOf, payloadHash, readCallbacks } from "./callbacks";

interface WaitingJob {
  stopping: boolean;
  /** The callback that it has parked on. */
  on: string | null;
  payloadHash: string;
}

function conflict(message: string): SignalboxError {
  return new SignalboxError("conflict", message);
}

/** Whether a post resumes the job now, or else is to be kept. Throws if no handler would read it. */
function resumesNow(
  callback: CallbackRow,
  all: readonly CallbackRow[],
  job: WaitingJob | undefined,
): boolean {
  if (callback.state === "timed-out") throw conflict("The wait for this callback has timed out.");
  if (callback.state === "used" || callback.hasData || isAnswered(callback, all))
    throw conflict("This callback, or another for the same wait, has been used.");
  if (!job) throw conflict("This callback's job has finished.");
  if (job.stopping) throw conflict("This callback's job is being stopped.");

  const awaited = all.find((row) => row.id === job.on);
  if (awaited && answersTo(awaited, all).includes(callback)) return true;
  if (callback.payloadHash !== null && callback.payloadHash !== job.payloadHash)
    throw conflict("This callback's job has been given another payload since.");
  if (awaited && !isForLater(callback, awaited))
    throw conflict("This callback's job has gone on to another wait.");
  return false;
}

/** Takes a callback's data, which is JSON text. `resumed` is false if its job does not wait for it yet. */
export function receiveCallback(
  sql: Queryable,
  token: string,
  data: string,
): Promise<{ jobId: string; resumed: boolean }> {
  return transaction(sql, async (tx) => {
    const [found] = await tx<{ id: string; jobId: string }[]>`
      select id, job_id as "jobId" from signalbox.callback where token_hash = ${hashOf(token)}::bytea`;
    const gone = (): Error =>
      new SignalboxError("not_found", "There is no such callback, or its job has finished.");
    if (!found) throw gone();
    const { id, jobId } = found;
    const more = tx`stop is not null as stopping, case waits_for when 'callback' then parked_on end as "on",
      ${payloadHash(tx)} as "payloadHash"`;
    const [job] = await lockJobs<"id", WaitingJob>(tx, { id: jobId }, ["id"], more);
    const all = (await readCallbacks(tx, [jobId])).get(jobId) ?? [];
    const callback = all.find((row) => row.id === id);
    if (!callback) throw gone();

    const resumed = resumesNow(callback, all, job);
    await tx`update signalbox.callback set state = 'arrived', data = ${data} where id = ${id}::bigint`;
    if (resumed && job?.on) await endWaits(tx, [{ jobId, on: job.on, answer: id }]);
    return { jobId, resumed };
  });
}
