import { Gauge, type Registry } from "prom-client";
import type { Settings } from "../../config/settings";
import { summarise } from "../../engine/store";
import { NODE_STATES } from "../../model/states";
import { FINDING_KINDS, SEVERITIES } from "../findings/model/api";
import { OTHER, type Labels } from "./labels";
import type { State } from "./read-state";

const HELD_STATES = ["ready", "prefetched", "running"] as const;
const WORKER_STATES = ["cold", "starting", "idle", "busy"] as const;

type Sample = [labels: Record<string, string>, value: number];

/** Every combination of the values, so that a figure of none is a 0 and not a gap. */
function zeros(choices: Record<string, readonly string[]>): Sample[] {
  return Object.entries(choices).reduce<Sample[]>(
    (samples, [name, values]) =>
      samples.flatMap(([labels]) => values.map((value): Sample => [{ ...labels, [name]: value }, 0])),
    [[{}, 0]],
  );
}

/** The gauges: how things stand now. */
export function addStateMetrics(registry: Registry, state: State, labels: Labels, settings: Settings): void {
  /** Samples with the same labels add up. */
  function gauge(name: string, help: string, samples: Sample[]): void {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    const metric = new Gauge({ name: `signalbox_${name}`, help, labelNames, registers: [registry] });
    for (const [values, value] of samples) metric.inc(values, value);
  }
  const byState = (counts: Record<string, number>): Sample[] =>
    Object.entries(counts).map(([name, count]) => [{ state: name }, count]);

  const queues = [...new Set([...labels.named("queue"), OTHER])].map((queue) => ({
    queue,
    ...summarise(state.backlog.filter((part) => labels.of("queue", part.queue) === queue)),
  }));
  gauge(
    "queue_jobs",
    "Jobs that are due and unfinished. A very long backlog is counted only in part.",
    queues.flatMap((each) =>
      HELD_STATES.map((held): Sample => [{ queue: each.queue, state: held }, each[held]]),
    ),
  );
  gauge(
    "queue_oldest_job_age_seconds",
    "How long the oldest due job has waited to start.",
    queues.map(({ queue, oldestAgeMs }) => [{ queue }, oldestAgeMs / 1000]),
  );
  gauge(
    "queue_paused",
    "1 while the queue is paused.",
    labels.named("queue").map((queue) => [{ queue }, Number(settings.queues.get(queue)?.paused ?? false)]),
  );
  gauge("deferred_jobs", "Jobs that are scheduled for later, or parked.", byState(state.deferred));

  gauge("engine_held", "1 while no job starts until someone releases the engine.", [
    [{}, Number(state.engine.held !== null)],
  ]);
  gauge("database_unwritable", "1 while the database's disk is full, or it is read-only.", [
    [{}, Number(state.engine.unwritable !== null)],
  ]);
  gauge("nodes", "Nodes by state.", [
    ...zeros({ state: NODE_STATES }),
    ...state.nodes.map((node): Sample => [{ state: node.state }, 1]),
  ]);
  const workers = state.nodes.flatMap((node) => (node.state === "lost" ? [] : node.status.workers));
  gauge("workers", "Workers of the live nodes. A cold one is a free place with no process yet.", [
    ...zeros({ pool: labels.named("pool"), state: WORKER_STATES }),
    ...workers.map((worker): Sample => [{ pool: labels.of("pool", worker.pool), state: worker.state }, 1]),
  ]);

  for (const [name, help, findings] of [
    ["findings_open", "Open findings, the muted ones included.", state.findings],
    ["findings_muted", "Open findings that are muted.", state.findings.filter((each) => each.mutedUntil)],
  ] as const) {
    gauge(name, help, [
      ...zeros({ kind: FINDING_KINDS, severity: SEVERITIES }),
      ...findings.map(({ kind, severity }): Sample => [{ kind, severity }, 1]),
    ]);
  }

  gauge("rules", "Rules by state.", byState(state.rules));
  gauge(
    "deliveries_undelivered",
    "Deliveries due in the last day that have not arrived.",
    byState(state.deliveries),
  );
  gauge("event_lag_seconds", "The age of the oldest tracked event that is not stored yet.", [
    [{}, (state.events.lagMs ?? 0) / 1000],
  ]);
  gauge("events_dropped_recently", "Events dropped by the collectors that dropped any in the last hour.", [
    [{}, state.events.dropped],
  ]);
}
