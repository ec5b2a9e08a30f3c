import { getTableColumns, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { node } from "../../../db/schema/nodes";
import { findChange, readOverrides, type Override } from "../../config/overrides";
import { readBacklog, summarise, type BacklogPart } from "../../engine/store";
import type { NodeState } from "../../model/states";
import type { NodeStanding, NodeView } from "./model/nodes";

export type NodeRow = typeof node.$inferSelect;

/** Live and lost nodes, the latest start first. A lost one that has started again under its name is left out. */
export async function readNodes(sql: Queryable): Promise<NodeRow[]> {
  const state = raw<NodeState>`case when ${node.leaseUntil} > now() then ${node.state} else 'lost' end`;
  const rows = await orm(sql)
    .select({ ...getTableColumns(node), state })
    .from(node)
    .orderBy(raw`${node.id} desc`);
  return rows.filter(
    (row, index) => row.state !== "lost" || rows.findIndex(({ name }) => name === row.name) === index,
  );
}

export function canRun({ state, declares }: NodeRow, { task, queue }: BacklogPart): boolean {
  return state !== "lost" && declares.tasks.includes(task) && Object.hasOwn(declares.queues, queue);
}

export function standingOf({ name, state, status }: NodeRow, overrides: Override[]): NodeStanding {
  return {
    state,
    held: state !== "lost" && status.held === true,
    stateChange: findChange(overrides, { kind: "node", name, setting: "runState" }),
  };
}

export async function getNodes(sql: Queryable): Promise<NodeView[]> {
  const [nodes, overrides, backlog] = await Promise.all([
    readNodes(sql),
    readOverrides(sql),
    readBacklog(sql),
  ]);
  return nodes.map((row) => {
    const { id, name, host, pid, version, codeVersion, state, status } = row;
    const lost = state === "lost";
    const queue = summarise(backlog.filter((part) => (part.nodeId ? part.nodeId === id : canRun(row, part))));
    return {
      id,
      name,
      host,
      pid,
      version,
      codeVersion,
      ...standingOf(row, overrides),
      environment: status.environment ?? null,
      startedAt: row.startedAt.toISOString(),
      lostAt: lost ? row.leaseUntil.toISOString() : null,
      queueLength: queue.waiting,
      meanAgeMs: queue.meanAgeMs,
      totalJobs: status.totalJobs,
      totalBurstWorkers: status.totalBurstWorkers,
      pools: status.pools,
      workers: lost ? [] : status.workers,
    };
  });
}
