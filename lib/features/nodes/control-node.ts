import { transaction, type Queryable } from "../../../db/connection";
import { clearOverride, readOverrides, setOverride } from "../../config/overrides";
import { SignalboxError } from "../../model/errors";
import type { NodeState } from "../../model/states";
import { poll } from "../../runtime/poll";
import { findNamed } from "../../server/find-named";
import type { Call } from "../../server/route";
import { shownState, type NodeView } from "./model/nodes";
import { getNodes, readNodes, standingOf } from "./read-nodes";

export const NODE_ACTIONS = ["pause", "resume", "drain", "restart"] as const;
type NodeAction = (typeof NODE_ACTIONS)[number];

const ANSWER_MS = 2000;
const STATES_AFTER: Partial<Record<NodeAction, NodeState[]>> = {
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

/** Stores the request, and gives the node a moment to act on it, so that the reply shows its new state. */
export async function controlNode(
  { sql, actor, audit }: Pick<Call, "sql" | "actor" | "audit">,
  name: string,
  action: NodeAction,
): Promise<NodeView> {
  const [nodes, overrides] = await Promise.all([readNodes(sql), readOverrides(sql)]);
  const before = standingOf(findNamed("node", name, nodes), overrides);
  const state = shownState(before);
  // A lost node can still be resumed, so that it does not come back paused.
  if (state === "lost" && action !== "resume") {
    throw new SignalboxError("conflict", `Node ${name} is lost, so it cannot ${action}. Start it again.`);
  }
  if (state === "held" && action === "resume") {
    const advice = "To see what a release would start, run: signalbox engine release --dry-run";
    throw new SignalboxError("conflict", `Node ${name} is held, not paused. ${advice}`);
  }
  const staysHeld = before.held && action === "resume";
  const after = staysHeld ? "held" : (STATES_AFTER[action]?.[0] ?? "restarting");
  await transaction(sql, async (tx) => {
    await store(tx, name, action, actor);
    await audit(tx, { action: `node.${action}`, target: name, before: { state }, after: { state: after } });
  });

  const expected = STATES_AFTER[action];
  if (expected && state !== "lost" && !staysHeld) {
    await poll(ANSWER_MS, async () =>
      (await readNodes(sql)).find((node) => node.name === name && expected.includes(node.state)),
    );
  }
  return findNamed("node", name, await getNodes(sql));
}
