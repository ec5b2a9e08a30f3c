import { Gauge, Registry } from "prom-client";
import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import type { EngineState } from "../../model/api/engine-state";
import { loadParts, type Feature } from "../../runtime/feature";
import { readTaskTotals } from "../look-back";
import { addAttemptMetrics } from "./attempt-metrics";
import { readLabels } from "./labels";
import { readGauges } from "./state-metrics";

/** Every figure comes from the database, so a registry lasts for one scrape. */
export async function renderMetrics(
  sql: Queryable,
  features: readonly Feature[],
  engine: EngineState,
): Promise<string> {
  const [settings, totals] = await Promise.all([readCatalogue(sql), readTaskTotals(sql)]);
  // The labels are read after the totals, so that a task which has just been published is never counted as another.
  const labels = await readLabels(sql);
  const registry = new Registry();
  addAttemptMetrics(registry, totals, labels, settings);
  const declared = (await loadParts(features, "gauges")).map((read) => read(sql));
  const gauges = await Promise.all([readGauges(sql, engine, labels, settings), ...declared]);
  for (const { name, help, samples } of gauges.flat()) {
    const labelNames = Object.keys(samples[0]?.[0] ?? {});
    const metric = new Gauge({ name: `signalbox_${name}`, help, labelNames, registers: [registry] });
    for (const [values, value] of samples) metric.inc(values, value);
  }
  return registry.metrics();
}
