import type { NodeOptions } from "../node/assemble-node";
import { startNode } from "../node/start-node";
import type { Lifetime } from "./lifetime";
import { say } from "./report";

export async function runNode(options: NodeOptions, lifetime: Lifetime): Promise<void> {
  const { name } = await lifetime.own(
    startNode({ ...options, signal: lifetime.signal, onTooOld: lifetime.fail }),
  );
  const { codeVersion } = options.loaded;
  say(`Node ${name} is running code version ${codeVersion}`, { node: name, codeVersion });
}
