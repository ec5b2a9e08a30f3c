import { join } from "node:path";
import { readRuns, type Run } from "../records";
import type { Rig } from "../rig";

export interface OrderEvidence {
  /** Each was committed with its job, and has had one payment sent, which is known by the order's mark. */
  placed: { mark: string; jobId: string; doomed: boolean }[];
  /** Of steps and undos, by "order/name". The notes are the idempotency key, and the turn of the handler. */
  runs: Map<string, Run[]>;
  /** Each time that the handler was given a step's result, by "order/name". The note is that result. */
  given: Map<string, Run[]>;
  /** "order/name", once for each commit of a `step.sql` or of its undo. */
  ledger: string[];
  /** The payments whose messages are still stored. */
  untaken: string[];
}

export async function gatherOrders({ sql, folder }: Rig): Promise<OrderEvidence> {
  const texts = (rows: { text: string }[]): string[] => rows.map((row) => row.text);
  return {
    placed: await sql<
      OrderEvidence["placed"]
    >`select mark, job_id as "jobId", doomed from orders order by job_id`,
    runs: readRuns(join(folder, "step-records")),
    given: readRuns(join(folder, "given-records")),
    ledger: texts(await sql`select mark || '/' || entry as text from ledger`),
    untaken: texts(await sql`select data::json ->> 'payment' as text from signalbox.message`),
  };
}
