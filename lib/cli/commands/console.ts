import type { AddressFlags, DatabaseFlags } from "../flags";
import { runUntilStopped } from "../lifetime";
import { openDatabase } from "../open-database";
import { checkAddress, runConsole } from "../run-console";

export function consoleAlone(flags: DatabaseFlags & AddressFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    await checkAddress(flags);
    const databaseUrl = await openDatabase(flags, lifetime);
    await runConsole({ databaseUrl, host: flags.host, port: flags.port, basePath: flags.basePath }, lifetime);
  });
}
