import { transaction, type Queryable } from "../../db/connection";
import { readCatalogue } from "../config/catalogue";
import type { LogLine } from "../model/evidence";
import { endBackends, nodeBackend } from "./backends";
import { afterLoss, primeSuspect } from "./loss";
import type { Outcome } from "./outcome";
import { makePartitions } from "./partitions";
import { settle } from "./settle";

interface LostJob {
  id: string;
  claim: string;
  task: string;
  losses: number;
  failures: number;
  running: boolean;
  worker: string | null;
  startedAt: Date;
  now: Date;
  log: LogLine[] | null;
}

export interface Rescue {
  node: string;
  jobIds: string[];
}

async function rescueJobs(tx: Queryable, node: { id: string; name: string }): Promise<string[]> {
  const jobs = await tx<LostJob[]>`
    select id, claim, task, losses, failures, state = 'running' as running, worker, log, now(),
      coalesce(started_at, claimed_at) as "startedAt"
    from signalbox.job where node_id = ${node.id}::bigint order by id for update`;
  if (jobs.length === 0) return [];
  const { tasks } = await readCatalogue(tx);
  const guilty = primeSuspect(jobs.filter((job) => job.running));

  const outcomes = jobs.map((job): Outcome => {
    const ids = { jobId: job.id, claim: job.claim };
    // A job that has been lost before does not start unrecorded.
    if (job.losses > 0 && !job.running) return { ...ids, attempt: null, next: { kind: "release" } };
    const fate = job.running ? "while it ran this job" : "while it held this job, which may have started";
    const verdict = job === guilty ? ", and not for the first time: the job may be what ends its nodes" : "";
    return {
      ...ids,
      next: afterLoss(job, job === guilty, tasks.get(job.task)),
      attempt: {
        outcome: "lost",
        node: node.name,
        worker: job.worker,
        startedAt: job.startedAt.getTime(),
        finishedAt: job.now.getTime(),
        error: { name: "NodeLostError", message: `Node ${node.name} was lost ${fate}${verdict}` },
        log: job.log ?? undefined,
      },
    };
  });
  await makePartitions(tx);
  await settle(tx, outcomes);
  return jobs.map((job) => job.id);
}

/**
 * Takes back the jobs of one node whose lease has ended, if there is such a node. Its row stays locked meanwhile,
 * so that a late renewal waits until its old jobs and connections are dealt with.
 */
export async function rescueLostNode(sql: Queryable): Promise<Rescue | undefined> {
  const [candidate] = await sql<{ id: string }[]>`
    select id from signalbox.node n
    where lease_until < now() and (state <> 'lost' or exists (select from signalbox.job where node_id = n.id))
    limit 1`;
  if (!candidate) return undefined;
  return transaction(sql, async (tx) => {
    const [node] = await tx<{ id: string; name: string }[]>`
      update signalbox.node set state = 'lost'
      where id = (select id from signalbox.node where id = ${candidate.id}::bigint and lease_until < now() for update skip locked)
      returning id, name`;
    if (!node) return undefined;
    await endBackends(tx, nodeBackend(node.id));
    return { node: node.name, jobIds: await rescueJobs(tx, node) };
  });
}
