import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { readEntries } from "../../config/catalogue";
import { clearOverride, readOverrides, setOverride } from "../../config/overrides";
import { settingsOf } from "../../config/settings";
import type { PoolPatch, PoolView } from "../../model/api/nodes";
import { findChange } from "../find-change";
import { findNamed } from "../find-named";
import type { Audit } from "../route";

export async function getPools(sql: Queryable): Promise<PoolView[]> {
  const [entries, overrides] = await Promise.all([readEntries(sql), readOverrides(sql)]);
  const { pools, queues } = settingsOf(entries, overrides);
  const configured = settingsOf(entries, []).pools;
  return [...pools].map(([name, { workers, burst, jobsPerWorker }]) => ({
    name,
    workers,
    configuredWorkers: configured.get(name)?.workers ?? workers,
    workersChange: findChange(overrides, { kind: "pool", name, setting: "workers" }),
    burst,
    jobsPerWorker,
    queues: [...queues].filter(([, queue]) => queue.pool === name).map(([queue]) => queue),
  }));
}

export function resizePool(call: {
  sql: Sql;
  params: { name: string };
  body: PoolPatch;
  actor: string;
  audit: Audit;
}): Promise<PoolView> {
  const { name } = call.params;
  const { workers } = call.body;
  return transaction(call.sql, async (tx) => {
    const before = findNamed("pool", name, await getPools(tx));
    const key = { kind: "pool", name, setting: "workers" } as const;
    await (workers === null ? clearOverride(tx, key) : setOverride(tx, key, workers, call.actor));
    const after = findNamed("pool", name, await getPools(tx));
    await call.audit(tx, { detail: { before: before.workers, after: after.workers } });
    return after;
  });
}
