import { byIndex } from "../../../../db/by-index";
import { transaction, type Queryable } from "../../../../db/connection";
import { holdReturned } from "../claim/hold-claimed";
import { unbatchJobs } from "../claim/unbatch";
import { isOwnedBy, owners } from "../owners";
import { awaitCallbacks, endRounds } from "../waiting/callbacks";
import { finishJobs, type Finish } from "./finish-jobs";
import type { Outcome } from "./outcome";
import { requeueJobs } from "./requeue-jobs";

/** After any other outcome the job runs the same step again, on its way to the same wait. */
const ENDS_ROUND: readonly Outcome["next"]["kind"][] = ["callback", "continue", "work-items"];

interface Claimed {
  id: string;
  claim: string | null;
  stop: "kill" | "cancel" | "hold" | null;
  runsOnce: boolean;
}

/**
 * Stores outcomes. It is safe to call again after an unclear failure, since an outcome ends the claim that
 * guards it, and a stale one is dropped for the same reason.
 */
export async function settle(sql: Queryable, outcomes: readonly Outcome[]): Promise<void> {
  const batched = outcomes.flatMap(({ jobId, batch }) => (batch === undefined ? [] : jobId));
  if (batched.length > 0) await unbatchJobs(sql, { id: batched });

  const finishes: Finish[] = [];
  const unfinished: Outcome[] = [];
  for (const outcome of outcomes) {
    const { jobId, claim, attempt, next, alone } = outcome;
    // A kill may have been taken back while the node carried it out.
    if (next.kind === "finish" && next.state !== "killed")
      finishes.push({ jobId, claim, attempt, alone, state: next.state });
    else unfinished.push(outcome);
  }
  await finishJobs(sql, finishes);
  if (unfinished.length > 0) await transaction(sql, (tx) => requeueUnlessStopped(tx, unfinished));
}

/** The row lock orders this against a kill: either the kill is seen here, or it finds a job that waits. */
async function requeueUnlessStopped(tx: Queryable, outcomes: readonly Outcome[]): Promise<void> {
  const runsOnce = owners().filter((owner) => owner.runsOnce);
  const rows = await byIndex(
    tx,
    tx<Claimed[]>`
    select id, claim, case when stop is not null and stop_holds then 'hold' else stop end as stop,
      ${isOwnedBy(tx, runsOnce)} as "runsOnce"
    from signalbox.live_job j
    where id = any (${outcomes.map((outcome) => outcome.jobId)}::bigint[]) order by id for update`,
  );
  const stored = new Map(rows.map((row) => [row.id, row]));
  const stopped: Finish[] = [];
  const again: Outcome[] = [];
  const toHold: string[] = [];
  for (const outcome of outcomes) {
    const row = stored.get(outcome.jobId);
    if (row?.claim !== outcome.claim) continue;
    stored.delete(outcome.jobId);
    if (row.stop === "hold") toHold.push(row.id);
    if (outcome.next.kind === "finish") {
      if (row.stop === "hold") again.push({ ...outcome, next: { kind: "release" } });
      else stopped.push({ ...outcome, state: outcome.next.state });
    } else if (row.stop === "kill" || row.stop === "cancel")
      stopped.push({ ...outcome, state: row.stop === "kill" ? "killed" : "cancelled" });
    else if (row.runsOnce && outcome.attempt) stopped.push({ ...outcome, state: "failed" });
    else again.push(outcome);
  }
  await finishJobs(tx, stopped);
  await requeueJobs(tx, again);
  await holdReturned(tx, toHold);
  await endRounds(
    tx,
    again.flatMap(({ jobId, next }) => (ENDS_ROUND.includes(next.kind) ? jobId : [])),
  );
  await awaitCallbacks(
    tx,
    again.flatMap(({ jobId, next }) => (next.kind === "callback" ? { jobId, ...next } : [])),
  );
}
