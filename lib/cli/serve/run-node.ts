import type { NodeOptions } from "../../engine/node/assemble-node";
import { startNode, type RunningNode } from "../../engine/node/start-node";
import { features } from "../../features";
import type { Lifetime } from "../toolkit/lifetime";
import { say } from "../toolkit/output";

export async function runNode(
  options: Omit<NodeOptions, "features">,
  lifetime: Lifetime,
): Promise<RunningNode> {
  const node = await lifetime.own(
    startNode({ ...options, features, signal: lifetime.signal, onTooOld: lifetime.fail }),
  );
  const { codeVersion } = options.loaded;
  say(`Node ${node.name} is running code version ${codeVersion}`, { node: node.name, codeVersion });
  return node;
}
