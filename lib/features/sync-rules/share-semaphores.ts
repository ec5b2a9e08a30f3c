import type { Queryable } from "../../../db/connection";
import { WRITE_TASK } from "../../model/sync";
import { liveWrites } from "./get-semaphores";
import { withdrawWrites } from "./withdraw-writes";

/** How one node stands among those that take writes. */
interface NodeRank {
  nodes: number;
  /** From 0, or null if this node is not one of them. */
  rank: number | null;
  /** The semaphores in use on the others, which may be past their shares just after this node has joined. */
  heldElsewhere: number;
}

/**
 * The semaphores are divided among the nodes. Each is a connection, so their number must not grow with the nodes',
 * and a shared limit would not do: every node would keep connections for its own busiest moment.
 */
export function shareOf(total: number, { nodes, rank, heldElsewhere }: NodeRank): number {
  if (nodes === 0) return total;
  if (rank === null) return 0;
  const share = Math.floor(total / nodes) + Number(rank < total % nodes);
  return Math.max(0, Math.min(share, total - heldElsewhere));
}

/** Also cancels the queued writes whose callers have fallen silent. A live caller has a second to do so itself. */
export async function reviewWrites(sql: Queryable, nodeId: string): Promise<NodeRank> {
  type Row = { ids: string[]; heldElsewhere: number; lapsed: string[] };
  const [{ ids, heldElsewhere, lapsed }] = await sql<[Row]>`
    with writes as materialized (select j.id, j.node_id, w.start_by from ${liveWrites(sql)})
    select
      array(select id::text from signalbox.node n
            where lease_until > now() and state = 'running' and declares -> 'tasks' ? ${WRITE_TASK} order by n.id) as ids,
      (select count(*)::integer from writes where node_id <> ${nodeId}::bigint) as "heldElsewhere",
      array(select id::text from writes where node_id is null and start_by < now() - interval '1 second') as lapsed`;
  if (lapsed.length > 0) await withdrawWrites(sql, lapsed, "the deadline for its start");
  return { nodes: ids.length, rank: ids.includes(nodeId) ? ids.indexOf(nodeId) : null, heldElsewhere };
}
