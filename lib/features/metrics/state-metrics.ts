import type { Queryable } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import { countJobs, readBacklog, summarise } from "../../engine/store";
import type { EngineState } from "../../model/api/engine-state";
import { workerStatusSchema } from "../../model/nodes/node-status";
import { NODE_STATES } from "../../model/states";
import { GAUGE_CAP, type Gauge, type Sample } from "../../server/status-parts";
import { readBufferLag } from "../events";
import { readOpenFindings } from "../findings";
import { FINDING_KINDS, SEVERITIES } from "../findings/model/api";
import { readNodes } from "../nodes";
import { OTHER, type Labels } from "./labels";

const DUE_STATES = ["ready", "prefetched", "running"] as const;

const gauge = (name: string, help: string, samples: Sample[] | number): Gauge => ({
  name,
  help,
  samples: typeof samples === "number" ? [[{}, samples]] : samples,
});

/** Every combination of the values, so that a figure of none is a 0 and not a gap. */
function zeros(choices: Record<string, readonly string[]>): Sample[] {
  return Object.entries(choices).reduce<Sample[]>(
    (samples, [name, values]) =>
      samples.flatMap(([labels]) => values.map((value): Sample => [{ ...labels, [name]: value }, 0])),
    [[{}, 0]],
  );
}

/** How things stand now in the engine, and in the features that cannot be left out. */
export async function readGauges(
  sql: Queryable,
  engine: EngineState,
  labels: Labels,
  settings: Settings,
): Promise<Gauge[]> {
  const [backlog, nodes, findings, events, scheduled, parked] = await Promise.all([
    readBacklog(sql),
    readNodes(sql),
    readOpenFindings(sql),
    readBufferLag(sql, settings),
    countJobs(sql, { state: "scheduled", limit: GAUGE_CAP }),
    countJobs(sql, { state: "parked", limit: GAUGE_CAP }),
  ]);
  const queues = [...new Set([...labels.named("queue"), OTHER])].map((queue) => ({
    queue,
    ...summarise(backlog.filter((part) => labels.of("queue", part.queue) === queue)),
  }));
  const live = nodes.filter(({ state }) => state !== "lost");
  const workers = live.flatMap(({ status }) => status.workers);
  const byWorker = (figure: "memoryBytes" | "cpu"): Sample[] =>
    live.flatMap(({ name: node, status }) =>
      status.workers.flatMap(({ name: worker, pool, [figure]: value }): Sample[] =>
        typeof value === "number" ? [[{ node, pool: labels.of("pool", pool), worker }, value]] : [],
      ),
    );
  const muted = findings.filter((each) => each.mutedUntil);
  const byKind = (some: typeof findings): Sample[] => [
    ...zeros({ kind: FINDING_KINDS, severity: SEVERITIES }),
    ...some.map(({ kind, severity }): Sample => [{ kind, severity }, 1]),
  ];
  return [
    gauge(
      "queue_jobs",
      "Jobs that are due and unfinished. A very long backlog is counted only in part.",
      queues.flatMap((each) =>
        DUE_STATES.map((state): Sample => [{ queue: each.queue, state }, each[state]]),
      ),
    ),
    gauge(
      "queue_oldest_job_age_seconds",
      "How long the oldest due job has waited to start.",
      queues.map(({ queue, oldestAgeMs }) => [{ queue }, oldestAgeMs / 1000]),
    ),
    gauge(
      "queue_paused",
      "1 while the queue is paused.",
      labels.named("queue").map((queue) => [{ queue }, Number(settings.queues.get(queue)?.paused ?? false)]),
    ),
    gauge("deferred_jobs", "Jobs that are scheduled for later, or parked.", [
      [{ state: "scheduled" }, scheduled],
      [{ state: "parked" }, parked],
    ]),
    gauge("engine_held", "1 while no job starts until someone releases the engine.", engine.held ? 1 : 0),
    gauge(
      "database_unwritable",
      "1 while the database's disk is full, or it is read-only.",
      engine.unwritable ? 1 : 0,
    ),
    gauge("nodes", "Nodes by state.", [
      ...zeros({ state: NODE_STATES }),
      ...nodes.map(({ state }): Sample => [{ state }, 1]),
    ]),
    gauge("workers", "Workers of the live nodes. A cold one is a free place with no process yet.", [
      ...zeros({ pool: labels.named("pool"), state: workerStatusSchema.shape.state.options }),
      ...workers.map(({ pool, state }): Sample => [{ pool: labels.of("pool", pool), state }, 1]),
    ]),
    gauge(
      "worker_memory_bytes",
      "The resident memory of each worker that has a process.",
      byWorker("memoryBytes"),
    ),
    gauge(
      "worker_cpu_cores",
      "The share of a core that each worker used over its last second.",
      byWorker("cpu"),
    ),
    gauge("findings_open", "Open findings, the muted ones included.", byKind(findings)),
    gauge("findings_muted", "Open findings that are muted.", byKind(muted)),
    gauge(
      "event_lag_seconds",
      "The age of the oldest tracked event that is not stored yet.",
      (events.lagMs ?? 0) / 1000,
    ),
    gauge(
      "events_dropped_recently",
      "Events dropped by the collectors that dropped any in the last hour.",
      events.dropped,
    ),
  ];
}
