import type { Fragment } from "postgres";
import { byIndex } from "../../../../db/by-index";
import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { readCatalogue } from "../../../config/catalogue";
import type { LogLine } from "../../../model/jobs/evidence";
import { endBackends, nodeBackend } from "../claim/backends";
import type { ClaimedJob } from "../claim/claimed-job";
import { unbatchJobs } from "../claim/unbatch";
import { makePartitions } from "../history/partitions";
import { selectJobs } from "../reads/select-jobs";
import { afterLoss, primeSuspect } from "./loss";
import type { Outcome } from "./outcome";
import { settle } from "./settle";

interface LostJob {
  id: string;
  claim: string;
  task: string;
  losses: number;
  failures: number;
  retries: number | null;
  running: boolean;
  worker: string | null;
  startedAt: Date;
  now: Date;
  log: LogLine[] | null;
}

export interface NodeLease {
  id: string;
  /** Differs after each renewal. */
  renewal: string;
  leaseMs: number;
}

export interface Rescue {
  node: string;
  jobIds: string[];
}

type LostNode = { id: string; name: string; release: string };

async function rescueJobs(tx: Queryable, node: LostNode): Promise<string[]> {
  await unbatchJobs(tx, { nodeId: node.id });
  const jobs = await tx<LostJob[]>`
    select id, claim, task, losses, failures, retries, state = 'running' as running, worker, log, now(),
      coalesce(started_at, claimed_at) as "startedAt"
    from signalbox.live_job where node_id = ${node.id}::bigint and claim is not null order by id for update`;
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
        release: node.release,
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

function holdsJobs(sql: Queryable): Fragment {
  return sql`exists (${selectJobs(sql, { state: "live", nodeId: sql`n.id` })})`;
}

/** The leases of the other nodes, less those whose loss has been dealt with. */
export function readLeases(sql: Queryable, ownId: string, usualMs: number): Promise<NodeLease[]> {
  return sql<NodeLease[]>`
    select id, extract(epoch from lease_until)::text as renewal, coalesce(lease_ms, ${usualMs}::float8) as "leaseMs"
    from signalbox.node n
    where id <> ${ownId}::bigint and (state <> 'lost' or ${holdsJobs(sql)})`;
}

/**
 * Takes back the jobs of a node whose lease has ended, unless it has been renewed since. Its row stays locked
 * meanwhile, so that a late renewal waits until its old jobs and connections are dealt with.
 */
export function rescueNode(sql: Queryable, { id, renewal }: NodeLease): Promise<Rescue | undefined> {
  return transaction(sql, async (tx) => {
    const [node] = await tx<LostNode[]>`
      update signalbox.node n set state = 'lost', lease_until = least(lease_until, now())
      where id = (select id from signalbox.node
          where id = ${id}::bigint and extract(epoch from lease_until) = ${renewal}::numeric for update skip locked)
        and (state <> 'lost' or ${holdsJobs(tx)})
      returning id, name, coalesce(release, code_version) as release`;
    if (!node) return undefined;
    await endBackends(tx, nodeBackend(node.id));
    // Should it be running after all, it looks at once for what it has lost.
    await notify(tx, "commands");
    return { node: node.name, jobIds: await rescueJobs(tx, node) };
  });
}

/** The ids of those jobs that the database no longer has under these claims. A standby may be behind, and gives none. */
export async function readLostClaims(
  sql: Queryable,
  jobs: readonly Pick<ClaimedJob, "id" | "claim" | "batch">[],
): Promise<Set<string>> {
  const rows = await byIndex(
    sql,
    sql<{ id: string }[]>`
    select held.id
    from unnest(${jobs.map((job) => job.id)}::bigint[], ${jobs.map((job) => job.claim)}::bigint[],
      ${jobs.map((job) => job.batch ?? null)}::bigint[]) as held (id, claim, batch)
    where (select j.claim from signalbox.live_job j where j.id = held.id) is distinct from held.claim
      and (select c.claim from signalbox.job_claim c where c.batch_id = held.batch) is distinct from held.claim
      and not pg_is_in_recovery()`,
  );
  return new Set(rows.map((row) => row.id));
}
