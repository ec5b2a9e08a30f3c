import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { explainWait, readWaitContext, selectJobs, type WaitingJob } from "../../engine/store";
import { FOREGROUND } from "../../model/sync";
import type { Semaphores } from "./model/api";

const CALLERS_SHOWN = 50;

type Queued = WaitingJob & { name: string; actor: string | null; createdAt: Date };

/** A `from` list: each write `w` with its job `j`, which is looked up by id however many other jobs there are. */
export function liveWrites(sql: Queryable): Fragment {
  return sql`signalbox.sync_write w, lateral (${selectJobs(sql, { state: "live", id: sql`w.job_id`, limit: 1 })}) j`;
}

export async function getSemaphores(sql: Queryable): Promise<Semaphores> {
  const [[counts], queued] = await Promise.all([
    sql<[Pick<Semaphores, "syncRules" | "inUse" | "queued">]>`
      select count(j.node_id)::int as "inUse", count(*) filter (where j.node_id is null)::int as queued,
        (select count(*)::int from signalbox.rule where definition ->> 'when' <> 'async') as "syncRules"
      from ${liveWrites(sql)}`,
    sql<Queued[]>`
      select j.id, name, actor, state, task, queue, failures, held, behind, rule, created_at as "createdAt",
        run_at as "runAt", node_id as "nodeId", concurrency_key as "concurrencyKey"
      from ${liveWrites(sql)} where j.node_id is null order by w.job_id limit ${CALLERS_SHOWN}::int`,
  ]);
  const context = await readWaitContext(sql, queued);
  const { pools, engine } = context.settings;
  return {
    ...counts,
    total: pools.get(FOREGROUND)?.workers ?? 0,
    maxQueued: engine.sync.maxQueued,
    queueTimeoutMs: engine.sync.queueTimeout,
    callers: queued.map((job) => {
      const { id, name, actor, createdAt } = job;
      return { id, name, actor, since: createdAt.toISOString(), waitingFor: explainWait(job, context) };
    }),
  };
}
