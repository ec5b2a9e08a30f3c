import { checkRemovable, readInstallation, uninstall } from "../../../db/uninstall";
import { changeTriggers } from "../../features/rules";
import { confirm } from "../toolkit/confirm";
import type { DatabaseFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openUnmigrated } from "../toolkit/open-database";
import { say } from "../toolkit/output";

export async function uninstallSchema(
  flags: DatabaseFlags & { yes?: boolean },
  lifetime: Lifetime,
): Promise<void> {
  const sql = await openUnmigrated(flags, lifetime);
  const installation = await readInstallation(sql);
  if (!installation) return say("Signalbox is not installed in this database");
  checkRemovable(installation);

  const { unfinishedJobs, subscriptions, watchedTables } = installation;
  const triggers = watchedTables.length ? `, and the rules' triggers on ${watchedTables.join(", ")}` : "";
  await confirm(
    `Delete the schema signalbox for good, with all history, unfinished jobs (${unfinishedJobs}) and subscriptions (${subscriptions})${triggers}`,
    flags,
  );
  const onWait = (): void => say("Waiting for the transactions that use these tables");
  await changeTriggers(sql, { patienceMs: 60_000, onWait, signal: lifetime.signal }, uninstall);
  say("Signalbox is uninstalled");
}
