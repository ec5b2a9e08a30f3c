import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { holdOf, readIdentity, type Identity } from "../../../config/identity";
import type { Settings } from "../../../config/settings";
import { formatDuration } from "../../../model/duration";
import type { WaitingFor } from "../../../model/jobs/job";
import type { NodeDeclarations, NodeStatus } from "../../../model/nodes/node-status";
import { placesOf } from "../../../model/nodes/pool-use";
import { poolOnNode } from "../../../model/nodes/pools";
import type { NodeState } from "../../../model/states";
import { heldByLimit } from "../limits/held-by-limit";
import { keyRateOf } from "../limits/key-rates";
import { readKeyUsage, type KeyUsage } from "../limits/keys";
import { allLimits, readUsage, type Usage } from "../limits/limits";
import { isForeground, type RequestedWait } from "../owners";
import type { JobFields } from "../reads/job-fields";
import { readDebounced } from "./debounced";
import { readRequestedWaits } from "./requested-waits";

/** The fields of a live job that its reason depends on. */
export type WaitingJob = Pick<
  JobFields,
  | "id"
  | "concurrencyKey"
  | "state"
  | "task"
  | "queue"
  | "runAt"
  | "failures"
  | "held"
  | "behind"
  | "rule"
  | "nodeId"
>;

interface NodeView {
  id: string;
  name: string;
  state: NodeState;
  declares: NodeDeclarations;
  status: NodeStatus;
}

/** All that decides why jobs wait, read once for any number of them. */
export interface WaitContext {
  now: Date;
  settings: Settings;
  identity: Identity;
  /** A node is of no use then, and under `readOnly` soon looks lost. */
  diskFull: boolean;
  readOnly: boolean;
  nodes: NodeView[];
  usage: Usage;
  keys: KeyUsage;
  requested: Map<string, RequestedWait>;
  debounced: Map<string, WaitingFor>;
  /** Set it to have sentences name only the keys that a finding may show. */
  forFinding?: boolean;
}

/** `jobs` are those to be explained, for the state of their concurrency keys and of what they are parked on. */
export async function readWaitContext(
  sql: Queryable,
  jobs: readonly (Pick<WaitingJob, "task" | "concurrencyKey"> & Partial<Pick<WaitingJob, "id" | "state">>)[],
): Promise<WaitContext> {
  const [settings, identity, keys, requested, debounced, nodes, [database]] = await Promise.all([
    readCatalogue(sql),
    readIdentity(sql),
    readKeyUsage(sql, jobs),
    readRequestedWaits(sql, jobs),
    readDebounced(sql, jobs),
    sql<NodeView[]>`
      select id, name, declares, status, case when lease_until > now() then state else 'lost' end as state
      from signalbox.node order by name, id`,
    sql<[Pick<WaitContext, "now" | "diskFull" | "readOnly">]>`
      select now(), exists (select from signalbox.write_check where disk_full) as "diskFull",
        pg_is_in_recovery() or current_setting('default_transaction_read_only')::boolean as "readOnly"`,
  ]);
  const usage = await readUsage(sql, [
    ...allLimits(settings),
    ...jobs.flatMap((job) => keyRateOf(settings, job) ?? []),
  ]);
  return { ...database, settings, identity, nodes, usage, keys, requested, debounced };
}

function claimed(job: WaitingJob, { nodes, settings }: WaitContext): WaitingFor | null {
  const node = nodes.find(({ id }) => id === job.nodeId);
  const cause = node ? { kind: "node" as const, name: node.name } : null;
  if (!node || node.state === "lost") {
    return {
      reason: "no-node",
      message: `Its node ${node?.name ?? ""} is lost. Another node will rescue it`,
      cause,
    };
  }
  const worker = node.status.workers.find((each) => each.prefetchedJobs.some(({ id }) => id === job.id));
  if (!worker?.job)
    return { reason: "prefetched", message: `Node ${node.name} has handed it to a worker`, cause };
  const prefetch = settings.queues.get(job.queue)?.prefetch;
  return {
    reason: "prefetched",
    message: `Prefetched behind job ${worker.job.id} on worker ${worker.name} of node ${node.name}: queue ${job.queue} has prefetch ${prefetch}`,
    cause: { kind: "queue", name: job.queue },
  };
}

function scheduled(job: WaitingJob, { now, debounced }: WaitContext): WaitingFor | null {
  if (job.held) {
    return {
      reason: "paused",
      message: `Rule ${job.rule} is holding its jobs`,
      cause: { kind: "rule", name: job.rule ?? "" },
    };
  }
  const dueIn = job.runAt.getTime() - now.getTime();
  if (dueIn > 0 && job.failures > 0) {
    return {
      reason: "backoff",
      message: `Retry ${job.failures} is due in ${formatDuration(dueIn)}`,
      cause: null,
    };
  }
  if (dueIn > 0)
    return (
      debounced.get(job.id) ?? { reason: "not-due", message: `Due in ${formatDuration(dueIn)}`, cause: null }
    );
  if (job.behind === null) return null;
  return {
    reason: "key-limit",
    message: `It follows job ${job.behind}, which has not finished`,
    cause: { kind: "job", name: job.behind },
  };
}

function held({ task }: WaitingJob, able: NodeView[], { identity }: WaitContext): WaitingFor | null {
  const holds =
    able.length > 0
      ? able.map(({ status }) => holdOf(identity, status.environment))
      : [holdOf(identity, undefined)];
  const [hold] = holds;
  if (!hold || holds.includes(null) || isForeground({ task })) return null;
  const what =
    hold.cause === "restored"
      ? "The engine is held until someone releases it"
      : "Every node that can run it is held";
  return { reason: "held", message: `${what}. ${hold.reason.replace(/\.$/, "")}`, cause: null };
}

function paused({ task, queue }: WaitingJob, { settings, now }: WaitContext): WaitingFor | null {
  const pause = settings.overrides.find(
    ({ kind, name, setting, value }) =>
      setting === "paused" &&
      value === true &&
      ((kind === "queue" && name === queue) || (kind === "task" && name === task)),
  );
  if (!pause) return null;
  const since = formatDuration(now.getTime() - pause.changedAt.getTime());
  return {
    reason: "paused",
    message: `${pause.kind === "queue" ? "Queue" : "Task"} ${pause.name} was paused by ${pause.changedBy} ${since} ago`,
    cause: { kind: pause.kind, name: pause.name },
  };
}

function unwritable(able: NodeView[], { diskFull, readOnly }: WaitContext): WaitingFor | null {
  // Live leases on a standby are those of nodes that work on its primary.
  if (!diskFull && !(readOnly && able.length === 0)) return null;
  const message = diskFull
    ? "The database's disk is full"
    : "The database is read-only, so no node can take it";
  return { reason: "unwritable", message, cause: null };
}

function unserved({ task, queue }: WaitingJob, able: NodeView[], { nodes }: WaitContext): WaitingFor | null {
  const [first] = able;
  if (first && able.every((node) => node.state !== "running")) {
    const message = `Every node that can run it is taking no jobs: ${able.map((n) => `${n.name} is ${n.state}`).join(", ")}`;
    return { reason: "paused", message, cause: { kind: "node", name: first.name } };
  }
  if (first) return null;
  const live = nodes.filter((node) => node.state !== "lost");
  if (live.length === 0) return { reason: "no-node", message: "No node is running", cause: null };
  return live.some((node) => node.declares.tasks.includes(task))
    ? {
        reason: "no-node",
        message: `No running node has both task ${task} and queue ${queue}`,
        cause: { kind: "queue", name: queue },
      }
    : { reason: "no-node", message: `No running node has task ${task}`, cause: { kind: "task", name: task } };
}

function poolFull(job: WaitingJob, able: NodeView[]): WaitingFor {
  const pools = able
    .filter((node) => node.state === "running")
    .map((node) => {
      const name = poolOnNode(job, node) ?? "";
      const pool = node.status.pools.find((candidate) => candidate.name === name);
      const busy = placesOf(node.status, name).own.filter((w) => w.running >= (pool?.jobsPerWorker ?? 1));
      return { name, size: pool?.workers ?? 0, busy: busy.length, startError: pool?.startError };
    });
  const name = pools[0]?.name ?? "";
  const size = pools.reduce((sum, pool) => sum + pool.size, 0);
  const busy = pools.reduce((sum, pool) => sum + pool.busy, 0);
  const startError = pools.find((pool) => pool.startError)?.startError;
  let message = `Waiting its turn in pool ${name}: ${busy} of ${size} workers are busy`;
  if (size === 0) message = `Pool ${name} has no workers`;
  else if (busy >= size) message = `Pool ${name} is full: ${busy} of ${size} workers are busy`;
  else if (startError) message = `The workers of pool ${name} fail to start: ${startError}`;
  return { reason: "pool-full", message, cause: { kind: "pool", name } };
}

const JUST_DUE: WaitingFor = {
  reason: "not-due",
  message: "It has fallen due, and a node has yet to move it to its queue",
  cause: null,
};

const WAIT_OVER: WaitingFor = { reason: "not-due", message: "Its wait has just ended", cause: null };

/** Why a job waits, or null if it does not. */
export function explainWait(job: WaitingJob, context: WaitContext): WaitingFor | null {
  if (job.state === "prefetched") return claimed(job, context);
  const requested = job.held ? undefined : context.requested.get(job.id);
  if (requested && !requested.isOver) {
    const { reason, message, cause, forFinding = message } = requested;
    return { reason, message: context.forFinding ? forFinding : message, cause };
  }
  // Its list was read just before it moved on.
  if (job.state === "parked" && !requested) return { ...WAIT_OVER, reason: "work-items" };
  if (job.state !== "scheduled" && job.state !== "ready" && job.state !== "parked") return null;
  const able = context.nodes.filter(
    ({ state, declares }) =>
      state !== "lost" && declares.tasks.includes(job.task) && Object.hasOwn(declares.queues, job.queue),
  );
  return (
    (job.state === "scheduled" ? scheduled(job, context) : null) ??
    held(job, able, context) ??
    paused(job, context) ??
    unwritable(able, context) ??
    unserved(job, able, context) ??
    (job.state === "parked" ? WAIT_OVER : null) ??
    heldByLimit(job, context) ??
    (job.state === "scheduled" ? JUST_DUE : null) ??
    poolFull(job, able)
  );
}
