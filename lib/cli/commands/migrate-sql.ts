import { migrationScript } from "../../../db/migrator";
import type { DatabaseFlags } from "../toolkit/flags";
import { runToEnd } from "../toolkit/lifetime";
import { openUnmigrated } from "../toolkit/open-database";
import { keepStdoutForResult, say } from "../toolkit/output";

export function printMigrations(flags: DatabaseFlags & { empty?: boolean }): Promise<void> {
  keepStdoutForResult();
  return runToEnd(async (lifetime) => {
    const script = await migrationScript(flags.empty ? undefined : await openUnmigrated(flags, lifetime));
    if (script) process.stdout.write(`${script}\n`);
    else say("The schema is up to date");
  });
}
