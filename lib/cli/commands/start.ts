import { loadConfig } from "../../config/load";
import { DEFAULT_CONFIG, findConfig } from "../find-config";
import type { AddressFlags, ConfigFlags, DatabaseFlags, NodeFlags } from "../flags";
import { runUntilStopped } from "../lifetime";
import { openDatabase } from "../open-database";
import { checkAddress, runConsole } from "../run-console";
import { runNode } from "../run-node";

export function start(flags: ConfigFlags & DatabaseFlags & AddressFlags & NodeFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    await checkAddress(flags);
    const loaded = await loadConfig(flags.config ?? findConfig() ?? DEFAULT_CONFIG, {
      signal: lifetime.signal,
    });
    const databaseUrl = await openDatabase(flags, lifetime);
    // The node goes first, so that a healthy console means a published catalogue and installed rules.
    await runNode({ databaseUrl, loaded, name: flags.node }, lifetime);
    await runConsole({ databaseUrl, host: flags.host, port: flags.port, basePath: flags.basePath }, lifetime);
  });
}
