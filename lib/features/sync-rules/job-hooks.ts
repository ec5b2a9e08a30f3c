import { markCompleted, type JobHooks } from "../../engine/store";

export const hooks: JobHooks = {
  /**
   * Makes a write's history agree with its transaction, however its job ended. The delete waits for a transaction
   * that has marked the write done, and bars any other from doing so, which then rolls back.
   */
  async ended(tx, jobs) {
    // A job that ends with its result has told its caller already.
    const unanswered = jobs.filter((job) => job.result === null).map((job) => job.id);
    const writes = await tx<{ id: string; result: string | null }[]>`
      with ended as (
        delete from signalbox.sync_write where job_id = any (${jobs.map((job) => job.id)}::bigint[])
        returning job_id, result, caller)
      select job_id as id, result, pg_notify('signalbox_writes', caller) from ended
      where job_id = any (${unanswered}::bigint[])`;
    for (const { id, result } of writes) if (result !== null) await markCompleted(tx, id, result);
  },
};
