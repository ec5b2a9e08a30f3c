import { byIndex } from "../../../../../db/by-index";
import { readJobs, type JobFields } from "../../../../engine/store";
import { placesOf } from "../../../../model/nodes/pool-use";
import { poolOnNode } from "../../../../model/nodes/pools";
import type { Pass } from "../../../findings";
import type { Subject } from "../../../findings/model/api";
import { liveNodes } from "../../../nodes";

const MOST_JOBS = 5000;

const FIELDS = ["id", "task", "queue", "rule", "itemOf"] as const;
const OF_CLAIM = ["nodeId", "worker", "backend", "startedAt", "progress"] as const;

export interface RunningJob extends Pick<JobFields, (typeof FIELDS)[number]> {
  nodeId: string;
  backend: string;
  startedAt: Date;
  node: string;
  pool: string;
  /** Its worker is one of the pool's own: no burst worker, and not one that is leaving after a shrink. */
  inPlace: boolean;
  leaving: boolean;
  /** Who answers for it: its rule, or else its task. */
  subject: Subject;
  /** The same for all jobs of its subject. Every kind that blames them uses it, so their finding keeps its identity. */
  cause: string;
  ranMs: number;
  /** Since it started or last reported progress. */
  quietMs: number;
}

/** The jobs that have run for 250 ms or more on live nodes, the longest first. */
export async function runningJobs(pass: Pass): Promise<RunningJob[]> {
  const nodes = await pass.once(liveNodes);
  const where = pass.sql`j.started_at is not null`;
  const query = { state: "running", where, order: "started", limit: MOST_JOBS } as const;
  const rows = await byIndex(pass.sql, readJobs(pass.sql, query, [...FIELDS, ...OF_CLAIM]));
  const places = new Set(
    nodes.flatMap(({ status }) => status.pools.flatMap(({ name }) => placesOf(status, name).own)),
  );
  return rows.flatMap(({ progress, backend, startedAt, ...job }) => {
    const node = nodes.find(({ id }) => id === job.nodeId);
    if (!node || !backend || !startedAt) return [];
    const subject: Subject = job.rule ? { type: "rule", name: job.rule } : { type: "task", name: job.task };
    const ranMs = pass.now - startedAt.getTime();
    const worker = node.status.workers.find(({ name }) => name === job.worker);
    const inPlace = !worker || places.has(worker);
    return {
      ...job,
      backend,
      startedAt,
      nodeId: node.id,
      node: node.name,
      pool: worker?.pool ?? poolOnNode(job, node) ?? "",
      inPlace,
      leaving: !inPlace && !worker?.burst,
      subject,
      cause: `held:${subject.type}:${subject.name}`,
      ranMs,
      quietMs: progress ? Math.min(ranMs, pass.now - Date.parse(progress.at)) : ranMs,
    };
  });
}
