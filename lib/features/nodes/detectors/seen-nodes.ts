import type { Pass } from "../../findings";
import { readAllNodes, type NodeRow } from "../read-nodes";

/** Live and lost, in the order that they started. */
export async function allNodes({ sql }: Pass): Promise<NodeRow[]> {
  return (await readAllNodes(sql)).reverse();
}

export async function liveNodes(pass: Pass): Promise<NodeRow[]> {
  return (await pass.once(allNodes)).filter(({ state }) => state !== "lost");
}
