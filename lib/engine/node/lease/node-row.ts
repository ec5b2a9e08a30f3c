import { eq } from "drizzle-orm";
import { hostname } from "node:os";
import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { takeLock } from "../../../../db/locks";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { packageManifest } from "../../../../db/package-root";
import { node } from "../../../../db/schema/nodes";
import type { LoadedConfig } from "../../../config/load";
import type { NodeDeclarations, NodeStatus } from "../../../model/nodes/node-status";
import { taskPools } from "../../../model/nodes/pools";
import { selectJobs } from "../../store";

export interface NodeIdentity {
  id: string;
  name: string;
  codeVersion: string;
  /** The config's `release`, or else its code version. */
  release: string;
  declares: NodeDeclarations;
}

const NO_STATUS: NodeStatus = { totalJobs: 0, totalBurstWorkers: 0, pools: [], workers: [] };

// A container's next process may get the same pid, and a reload runs two nodes in one process.
const ownIds = new Set<string>();

function isRunning({ id, pid }: { id: string; pid: number }): boolean {
  try {
    return pid === process.pid ? ownIds.has(id) : process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

/**
 * The host's name, numbered if a live node has it. A predecessor on this host whose process has gone gives its
 * name up at once. Its jobs still wait for its lease, since a process in another container can look gone.
 */
async function chooseName(tx: Queryable, wanted: string | undefined): Promise<string> {
  const live = await tx<{ id: string; name: string; host: string; pid: number }[]>`
    select id, name, host, pid from signalbox.node where lease_until > now() and state <> 'lost'`;
  const dead = live.filter((other) => other.host === hostname() && !isRunning(other));
  const taken = new Set(live.filter((other) => !dead.includes(other)).map((other) => other.name));
  let name = wanted ?? hostname();
  for (let number = 2; wanted === undefined && taken.has(name); number++) name = `${hostname()}-${number}`;
  const replaced = dead.filter((other) => other.name === name).map((other) => other.id);
  await tx`update signalbox.node set state = 'lost' where id = any (${replaced}::bigint[])`;
  return name;
}

async function insertRow(
  sql: Queryable,
  { id, name, codeVersion, release, declares }: NodeIdentity,
  leaseMs: number,
): Promise<void> {
  await sql`
    insert into signalbox.node (id, name, host, pid, version, code_version, release, state, lease_until,
      lease_ms, declares, status)
    values (${id}::bigint, ${name}, ${hostname()}, ${process.pid}, ${packageManifest().version}, ${codeVersion},
      nullif(${release}::text, ${codeVersion}::text), 'running',
      clock_timestamp() + ${leaseMs}::float8 * interval '1 ms', ceil(${leaseMs}::float8),
      ${JSON.stringify(declares)}::text::jsonb, ${JSON.stringify(NO_STATUS)}::text::json)
    on conflict (id) do nothing`;
}

export function registerNode(
  sql: Sql,
  { data, codeVersion }: LoadedConfig,
  ofFeatures: readonly (Partial<NodeDeclarations> | undefined)[],
  wantedName?: string,
): Promise<NodeIdentity> {
  const declares: NodeDeclarations = {
    tasks: data.tasks.map((task) => task.name),
    queues: Object.fromEntries(Object.entries(data.queues).map(([name, queue]) => [name, queue.pool])),
    taskPools: taskPools(data.tasks),
    rules: [],
  };
  Object.assign(declares, ...ofFeatures);
  return transaction(sql, async (tx) => {
    await takeLock(tx, "node_name");
    const [{ id }] = await tx<[{ id: string }]>`select nextval('signalbox.node_id_seq') as id`;
    const identity = {
      id,
      name: await chooseName(tx, wantedName),
      codeVersion,
      release: data.release ?? codeVersion,
      declares,
    };
    await insertRow(tx, identity, data.lease);
    ownIds.add(id);
    return identity;
  });
}

/** Extends the lease, and returns the database's time. A node that was away so long that its row is gone gets a new one. */
export async function renewNode(sql: Sql, identity: NodeIdentity, leaseMs: number): Promise<number> {
  const [renewed] = await sql<{ now: number }[]>`
    update signalbox.node
    set lease_until = clock_timestamp() + ${leaseMs}::float8 * interval '1 ms',
      state = case state when 'lost' then 'running' else state end
    where id = ${identity.id}::bigint
    returning date_part('epoch', clock_timestamp()) * 1000 as now`;
  if (renewed) return renewed.now;
  await insertRow(sql, identity, leaseMs);
  return renewNode(sql, identity, leaseMs);
}

export async function writeStatus(
  sql: Sql,
  id: string,
  values: Pick<typeof node.$inferSelect, "state" | "status" | "openClaims">,
): Promise<void> {
  await orm(sql).update(node).set(values).where(eq(node.id, id));
}

/** A node that still holds jobs, by a claim whose answer never came, is left for the others to rescue. */
export async function unregisterNode(sql: Sql, id: string): Promise<void> {
  ownIds.delete(id);
  await sql`
    delete from signalbox.node n
    where id = ${id}::bigint and not exists (${selectJobs(sql, { state: "live", nodeId: sql`n.id` })})`;
  await sql`update signalbox.node set lease_until = now(), lease_ms = 0 where id = ${id}::bigint`;
  await notify(sql, "changes");
}
