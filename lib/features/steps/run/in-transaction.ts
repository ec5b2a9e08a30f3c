import type { Sql, TransactionSql } from "postgres";
import { errorCode } from "../../../../db/faults";
import type { Opened, StepTry } from "../model/journal";

const SERIALIZATION_FAILURE = "40001";
const TRIES = 3;
/** A worker that freezes before its commit must not keep the job's next attempt waiting. */
const IDLE_MS = "5000";

export type Commit = (
  work: (tx: TransactionSql) => Promise<StepTry>,
  opened: Pick<Opened, "jobId" | "claim">,
  timeoutMs: number | undefined,
) => Promise<StepTry>;

async function storeIn(tx: TransactionSql, row: object): Promise<void> {
  const [, stored] = await Promise.all([
    // The step may have taken a role that cannot write our tables.
    tx`select set_config('role', null, true), set_config('idle_in_transaction_session_timeout', ${IDLE_MS}::text, true)`,
    tx`select from signalbox.save_steps(${JSON.stringify([row])}::text::json)`,
  ]);
  if (stored.count === 0)
    throw new Error("The step was rolled back, since another attempt has taken its job over");
}

/** Runs a step's function in a transaction that also stores its ending, under the job's claim. */
export function commitOn(sql: () => Sql): Commit {
  return async (work, { jobId, claim }, timeoutMs) => {
    for (let tries = 1; ; tries++) {
      try {
        return await sql().begin(async (tx) => {
          // Or the rollback would wait behind the statement that has run out of time.
          if (timeoutMs) await tx`select set_config('statement_timeout', ${String(timeoutMs)}::text, true)`;
          const ended = await work(tx);
          await storeIn(tx, { ...ended, jobId, claim });
          return ended;
        });
      } catch (error) {
        // At a stricter level of isolation, the node's note that the step is running is enough to cause one.
        if (errorCode(error) !== SERIALIZATION_FAILURE || tries === TRIES) throw error;
      }
    }
  };
}
