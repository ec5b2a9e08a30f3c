import { transaction, type Queryable, type Sql } from "../../../db/connection";
import { clearOverride, readOverrides, setOverride } from "../../config/overrides";
import { SignalboxError } from "../../model/errors";
import type { NodeState } from "../../model/states";
import { poll } from "../../runtime/poll";
import { findNamed } from "../../server/find-named";
import type { Audit } from "../../server/route";
import { shownState, type NodeView } from "./model/nodes";
import { getNodes, readNodes, standingOf } from "./read-nodes";

export const NODE_ACTIONS = ["pause", "resume", "drain", "restart"] as const;
type NodeAction = (typeof NODE_ACTIONS)[number];

const OBEY_MS = 2000;
const OBEYED: Partial<Record<NodeAction, NodeState[]>> = {
  pause: ["paused"],
  resume: ["running"],
  drain: ["draining", "drained"],
};

function store(sql: Queryable, name: string, action: NodeAction, actor: string): Promise<void> {
  if (action === "restart") {
    return setOverride(sql, { kind: "node", name, setting: "restartAt" }, new Date().toISOString(), actor);
  }
  const key = { kind: "node", name, setting: "runState" } as const;
  if (action === "resume") return clearOverride(sql, key);
  return setOverride(sql, key, action === "pause" ? "paused" : "draining", actor);
}

/** Stores the order, and gives the node a moment to obey, so that the reply shows its new state. */
export async function controlNode(
  { sql, params, actor, audit }: { sql: Sql; params: { name: string }; actor: string; audit: Audit },
  action: NodeAction,
): Promise<NodeView> {
  const { name } = params;
  const [nodes, overrides] = await Promise.all([readNodes(sql), readOverrides(sql)]);
  const before = standingOf(findNamed("node", name, nodes), overrides);
  const state = shownState(before);
  // A lost node can still be resumed, so that it does not come back paused.
  if (state === "lost" && action !== "resume") {
    throw new SignalboxError("conflict", `Node ${name} is lost, so it cannot ${action}. Start it again.`);
  }
  if (state === "held" && action === "resume") {
    throw new SignalboxError(
      "conflict",
      `Node ${name} is held, not paused. To see what a release would start, run: signalbox engine release --dry-run`,
    );
  }
  const staysHeld = before.held && action === "resume";
  const after = staysHeld ? "held" : (OBEYED[action]?.[0] ?? "restarting");
  await transaction(sql, async (tx) => {
    await store(tx, name, action, actor);
    await audit(tx, { before: { state }, after: { state: after } });
  });

  const obeyed = OBEYED[action];
  if (obeyed && state !== "lost" && !staysHeld) {
    await poll(OBEY_MS, async () =>
      (await readNodes(sql)).find((node) => node.name === name && obeyed.includes(node.state)),
    );
  }
  return findNamed("node", name, await getNodes(sql));
}
