import { checkAddress, runConsole } from "../serve/run-console";
import type { AddressFlags, DatabaseFlags } from "../toolkit/flags";
import { runUntilStopped } from "../toolkit/lifetime";
import { openDatabase } from "../toolkit/open-database";

export function consoleAlone(flags: DatabaseFlags & AddressFlags): Promise<void> {
  return runUntilStopped(async (lifetime) => {
    await checkAddress(flags);
    const databaseUrl = await openDatabase(flags, lifetime);
    await runConsole({ databaseUrl, host: flags.host, port: flags.port, basePath: flags.basePath }, lifetime);
  });
}
