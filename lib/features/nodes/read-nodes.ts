import { getTableColumns, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../db/connection";
import { orm } from "../../../db/orm";
import { node } from "../../../db/schema/nodes";
import { findChange, readOverrides, type Override } from "../../config/overrides";
import { readBacklog, summarise } from "../../engine/store";
import { pick } from "../../model/pick";
import type { NodeState } from "../../model/states";
import type { NodeStanding, NodeView } from "./model/nodes";

export type NodeRow = typeof node.$inferSelect;

/** Live and lost nodes, the latest start first. */
export function readAllNodes(sql: Queryable): Promise<NodeRow[]> {
  const state = raw<NodeState>`case when ${node.leaseUntil} > now() then ${node.state} else 'lost' end`;
  return orm(sql)
    .select({ ...getTableColumns(node), state })
    .from(node)
    .orderBy(raw`${node.id} desc`);
}

/** The same, less a lost node that has started again under its name. */
export async function readNodes(sql: Queryable): Promise<NodeRow[]> {
  return (await readAllNodes(sql)).filter(
    (row, index, rows) => row.state !== "lost" || rows.findIndex(({ name }) => name === row.name) === index,
  );
}

export function declaresLane(
  { declares }: NodeRow,
  { task, queue }: { task: string; queue: string },
): boolean {
  return declares.tasks.includes(task) && Object.hasOwn(declares.queues, queue);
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
    const { id, state, status } = row;
    const lost = state === "lost";
    const own = backlog.filter((part) =>
      part.nodeId ? part.nodeId === id : !lost && declaresLane(row, part),
    );
    const queue = summarise(own);
    return {
      ...pick(row, ["id", "name", "host", "pid", "version", "codeVersion"]),
      release: row.release ?? row.codeVersion,
      ...standingOf(row, overrides),
      environment: status.environment ?? null,
      startedAt: row.startedAt.toISOString(),
      lostAt: lost ? row.leaseUntil.toISOString() : null,
      queueLength: queue.waiting,
      meanAgeMs: queue.meanAgeMs,
      ...pick(status, ["totalJobs", "totalBurstWorkers", "pools"]),
      workers: lost ? [] : status.workers,
    };
  });
}
