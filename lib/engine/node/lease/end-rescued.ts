import { readLostClaims } from "../../store";
import type { NodeContext } from "../node-context";
import { interrupted } from "../workers/assignment";

const RESCUED = interrupted("Its worker held a job that the database had taken from its node");

/**
 * Ends each worker that holds a job which is no longer this node's. The lease should have ended it sooner, but a
 * failover can lose a claim, and a suspended host's clock can miss the time that it slept.
 */
export async function endRescued({ reserved, log, supervisor }: NodeContext): Promise<void> {
  // A rescue takes all of a node's jobs, so the last of a batch stands for the rest.
  const held = supervisor.workers.flatMap((worker) =>
    [...worker.running(), ...worker.behind().slice(-1)].map(({ job, seq }) => ({ worker, job, seq })),
  );
  if (held.length === 0) return;
  const lost = await readLostClaims(
    reserved,
    held.map(({ job }) => job),
  );
  // A job that has ended meanwhile has given its claim up by itself.
  const taken = held.filter(({ worker, job, seq }) => lost.has(job.id) && worker.jobs.has(seq));
  if (taken.length === 0) return;
  log.warn("Jobs were taken from this node while it held them, so their workers are being ended", {
    jobIds: taken.slice(0, 100).map(({ job }) => job.id),
  });
  for (const worker of new Set(taken.map((each) => each.worker))) void worker.end(RESCUED);
}
