import { Registry } from "prom-client";
import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import type { EngineState } from "../../model/api/engine-state";
import { readTaskTotals } from "../look-back";
import { addAttemptMetrics } from "./attempt-metrics";
import { readLabels } from "./labels";
import { readState } from "./read-state";
import { addStateMetrics } from "./state-metrics";

/** Every figure comes from the database, so a registry lasts for one scrape. */
export async function renderMetrics(sql: Queryable, engine: EngineState): Promise<string> {
  const [settings, totals] = await Promise.all([readCatalogue(sql), readTaskTotals(sql)]);
  // The labels are read after the totals, so that a task which has just been published is never counted as another.
  const [labels, state] = await Promise.all([readLabels(sql), readState(sql, settings, engine)]);
  const registry = new Registry();
  addAttemptMetrics(registry, totals, labels, settings);
  addStateMetrics(registry, state, labels, settings);
  return registry.metrics();
}
