import { migrationScript } from "../../../db/migrator";
import type { DatabaseFlags } from "../flags";
import { runToEnd } from "../lifetime";
import { openUnmigrated } from "../open-database";
import { keepStdoutForResult, say } from "../report";

export function printMigrations(flags: DatabaseFlags & { empty?: boolean }): Promise<void> {
  keepStdoutForResult();
  return runToEnd(async (lifetime) => {
    const script = await migrationScript(flags.empty ? undefined : await openUnmigrated(flags, lifetime));
    if (script) process.stdout.write(`${script}\n`);
    else say("The schema is up to date");
  });
}
