import type { NodeDeclarations, NodeStatus } from "../../../model/nodes/node-status";
import type { NodeState } from "../../../model/states";
import type { Pass } from "../../findings";

export interface SeenNode {
  id: string;
  name: string;
  host: string;
  pid: number;
  state: NodeState;
  startedAt: Date;
  leaseUntil: Date;
  dismissed: boolean;
  declares: NodeDeclarations;
  status: NodeStatus;
}

/** Live and lost, in the order that they started. */
export function allNodes({ sql }: Pass): Promise<SeenNode[]> {
  return sql<SeenNode[]>`
    select id, name, host, pid, case when lease_until > now() then state else 'lost' end as state, declares, status,
      started_at as "startedAt", lease_until as "leaseUntil", coalesce(dismissed_until >= lease_until, false) as dismissed
    from signalbox.node order by id`;
}

export async function liveNodes(pass: Pass): Promise<SeenNode[]> {
  return (await pass.once(allNodes)).filter(({ state }) => state !== "lost");
}

export function declaresLane(
  { declares }: SeenNode,
  { task, queue }: { task: string; queue: string },
): boolean {
  return declares.tasks.includes(task) && Object.hasOwn(declares.queues, queue);
}
