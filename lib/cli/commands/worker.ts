import { loadConfig } from "../../config/load";
import { DEFAULT_CONFIG, findConfig } from "../find-config";
import type { ConfigFlags, DatabaseFlags, NodeFlags } from "../flags";
import { runUntilStopped } from "../lifetime";
import { openDatabase } from "../open-database";
import { runNode } from "../run-node";

export function worker(flags: ConfigFlags & DatabaseFlags & NodeFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    const loaded = await loadConfig(flags.config ?? findConfig() ?? DEFAULT_CONFIG, {
      signal: lifetime.signal,
    });
    const databaseUrl = await openDatabase(flags, lifetime);
    await runNode({ databaseUrl, loaded, name: flags.node }, lifetime);
  });
}
