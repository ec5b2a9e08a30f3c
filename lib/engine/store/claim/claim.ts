import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import { isForeground } from "../owners";
import { FRONT, type LanePosition } from "./lanes";

export interface LaneClaim {
  queue: string;
  task: string;
  count: number;
  /** Jobs less urgent than this are left, since another lane has better ones. */
  worstPriority: number;
  /** Where the lane was last seen to begin. Jobs ahead of that are left for a later claim. */
  head?: LanePosition;
  /** For a task with concurrency keys: the very jobs to take. */
  ids?: string[];
}

export interface ClaimedJob {
  id: string;
  claim: string;
  task: string;
  queue: string;
  priority: number;
  /** Milliseconds since 1970. */
  runAt: number;
  attempts: number;
  failures: number;
  losses: number;
  name: string | null;
  rule: string | null;
  depth: number | null;
  deliveryId: string | null;
  trace: string | null;
  keyed: boolean;
  /** The fan-out of a work item. */
  itemOf: string | null;
  /** JSON text, both. The payload is dropped once a worker has it. */
  payload: string;
  resumed: string | null;
  /** Set by the node: the job holds a place under a limit, and a start under a rate limit. */
  limited?: boolean;
  rated?: boolean;
}

type Rare = Omit<ClaimedJob, "id" | "claim" | "task" | "queue" | "priority" | "runAt" | "payload">;
/** Most jobs have nothing rare about them, and a column costs both sides even when it is null. */
type Row = Omit<ClaimedJob, keyof Rare | "claim"> & { rare: Rare | null };

const USUAL: Rare = {
  attempts: 0,
  failures: 0,
  losses: 0,
  keyed: false,
  name: null,
  rule: null,
  depth: null,
  deliveryId: null,
  itemOf: null,
  resumed: null,
  trace: null,
};

function toJob({ id, task, queue, priority, runAt, payload, rare }: Row, claim: string): ClaimedJob {
  const { attempts, failures, losses, keyed, name, rule, depth, deliveryId, itemOf, resumed, trace } =
    rare ?? USUAL;
  // prettier-ignore
  return { id, claim, task, queue, priority, runAt, payload, attempts, failures, losses, keyed, name, rule, depth,
    deliveryId, itemOf, resumed, trace };
}

// A lane's batch ends once its payloads, as stored, pass this size.
const BATCH_BYTES = 4 * 2 ** 20;

/**
 * Takes jobs for a node that holds its lease, and returns them in the order in which they should run. A database that
 * is held for the node's `environment` gives it foreground jobs only.
 */
export async function claimJobs(
  sql: Queryable,
  nodeId: string,
  claim: string,
  claims: readonly LaneClaim[],
  environment: string | null = null,
): Promise<ClaimedJob[]> {
  const lanes = claims.filter((lane) => !lane.ids);
  const heads = lanes.map((lane) => lane.head ?? FRONT);
  const ids = claims.flatMap((lane) => lane.ids ?? []);
  const foreground = claims.every(isForeground);
  const weight = sql`signalbox.payload_weight(coalesce(j.step_payload, j.payload))`;
  const rows = await byIndex(
    sql,
    sql<Row[]>`
    update signalbox.job
    set state = 'prefetched', node_id = ${nodeId}::bigint, claim = ${claim}::bigint, claimed_at = now()
    where ctid = any (array(
      select ctid from (
        select picked.* from unnest(
          ${lanes.map((lane) => lane.queue)}::text[], ${lanes.map((lane) => lane.task)}::text[],
          ${lanes.map((lane) => lane.count)}::integer[], ${lanes.map((lane) => lane.worstPriority)}::integer[],
          ${heads.map((head) => head.priority)}::integer[], ${heads.map((head) => head.runAt)}::text[]::timestamptz[],
          ${heads.map((head) => head.id)}::bigint[]
        ) as lane (queue, task, count, worst_priority, priority, run_at, id),
        lateral (
          select ctid, sum(bytes) over (rows unbounded preceding) - bytes as bytes_before from (
            select j.ctid, ${weight} as bytes from signalbox.job j
            where j.state = 'ready' and j.queue = lane.queue and j.task = lane.task and j.priority <= lane.worst_priority
              and (j.priority, j.run_at, j.id) >= (lane.priority, lane.run_at, lane.id)
            order by j.priority, j.run_at, j.id limit lane.count for update skip locked) as locked) as picked
        union all
        select ctid, sum(bytes) over (rows unbounded preceding) - bytes from unnest(${ids}::bigint[]) as wanted (id),
        lateral (
          select j.ctid, j.state, ${weight} as bytes from signalbox.job j
          where j.id = wanted.id for update skip locked) as locked
        where locked.state is not distinct from 'ready'
      ) as batch
      where bytes_before < ${BATCH_BYTES}
        and (select ${foreground}::boolean or not signalbox.is_held(${environment}::text))
        and exists (select from signalbox.node where id = ${nodeId}::bigint and lease_until > now())))
    returning id, task, queue, priority, date_part('epoch', run_at) * 1000 as "runAt",
      coalesce(step_payload, payload)::text as payload,
      case when attempts + failures + losses > 0 or num_nonnulls(key, name, rule, depth, delivery_id, item_of, resumed, trace) > 0
        then json_build_object('attempts', attempts, 'failures', failures, 'losses', losses, 'keyed', key is not null,
          'name', name, 'rule', rule, 'depth', depth, 'deliveryId', delivery_id::text, 'itemOf', item_of::text,
          'resumed', resumed, 'trace', trace) end as rare`,
  );
  return rows
    .map((row) => toJob(row, claim))
    .sort((a, b) => a.priority - b.priority || a.runAt - b.runAt || Number(a.id) - Number(b.id));
}

/** The jobs that the database says a node holds. */
export function readClaims(sql: Queryable, nodeId: string): Promise<{ id: string; claim: string }[]> {
  return byIndex(
    sql,
    sql<
      { id: string; claim: string }[]
    >`select id, claim from signalbox.job where node_id = ${nodeId}::bigint`,
  );
}
