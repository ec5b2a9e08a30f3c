import type { Queryable } from "../../../db/connection";
import { readEntries } from "../../config/catalogue";
import { findChange, readOverrides } from "../../config/overrides";
import { divertedTasks } from "../../config/pool-of-task";
import { settingsOf } from "../../config/settings";
import type { PoolView } from "./model/nodes";
import { readNodes } from "./read-nodes";

export async function getPools(sql: Queryable): Promise<PoolView[]> {
  const [entries, overrides, nodes] = await Promise.all([
    readEntries(sql),
    readOverrides(sql),
    readNodes(sql),
  ]);
  const settings = settingsOf(entries, overrides);
  const { pools, queues } = settings;
  const diverted = divertedTasks(settings, nodes);
  const configured = settingsOf(entries, []).pools;
  return [...pools].map(([name, { workers, burst, jobsPerWorker }]) => ({
    name,
    workers,
    configuredWorkers: configured.get(name)?.workers ?? workers,
    workersChange: findChange(overrides, { kind: "pool", name, setting: "workers" }),
    burst,
    configuredBurst: configured.get(name)?.burst ?? burst,
    burstChange: findChange(overrides, { kind: "pool", name, setting: "burst" }),
    jobsPerWorker,
    queues: [...queues].filter(([, queue]) => queue.pool === name).map(([queue]) => queue),
    tasks: diverted.flatMap(({ task, pool }) => (pool === name ? task : [])),
  }));
}
