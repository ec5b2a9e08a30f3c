import { connect } from "../../../db/connection";
import { migrationScript } from "../../../db/migration-plan";
import { DEFAULT_CONFIG, findConfig } from "../../config/find-config";
import { loadConfig } from "../../config/load";
import { publish } from "../../engine/node/publish";
import { features } from "../../features";
import { pruneRules } from "../../features/rules";
import { loadParts } from "../../runtime/feature";
import type { ConfigFlags, DatabaseFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openDatabase, openUnmigrated } from "../toolkit/open-database";
import { keepStdoutForResult, say } from "../toolkit/output";

type Flags = ConfigFlags & DatabaseFlags & { prune?: boolean; sql?: boolean; empty?: boolean };

async function printScript(flags: Flags, lifetime: Lifetime): Promise<void> {
  keepStdoutForResult();
  const script = await migrationScript(flags.empty ? undefined : await openUnmigrated(flags, lifetime));
  if (script) process.stdout.write(`${script}\n`);
  else say("The schema is up to date");
}

export async function migrate(flags: Flags, lifetime: Lifetime): Promise<void> {
  if (flags.sql) return printScript(flags, lifetime);
  // The schema alone needs no config. Pruning does: without one, every rule would count as undeclared.
  const path = flags.config ?? findConfig() ?? (flags.prune ? DEFAULT_CONFIG : undefined);
  const loaded = path && (await loadConfig(path, { signal: lifetime.signal }));
  const databaseUrl = await openDatabase(flags, lifetime);
  say("The schema is up to date");
  if (!loaded) return say(`Published nothing: there is no ${DEFAULT_CONFIG} here`);

  const sql = connect(databaseUrl, { name: "migrate", max: 2 });
  await lifetime.own({ stop: () => sql.end({ timeout: 1 }) });
  const held = await publish(sql, loaded, await loadParts(features, "node"), lifetime.signal);
  if (held) return say(`Published nothing, as this command is held. ${held} See "signalbox engine release".`);
  say(`Published code version ${loaded.codeVersion}`);
  if (!flags.prune) return;

  lifetime.signal.throwIfAborted();
  const declared = loaded.data.rules.map((rule) => rule.name);
  const { removed, kept } = await pruneRules(sql, declared, "migrate --prune");
  for (const name of removed) say(`Removed the rule "${name}"`);
  for (const name of kept) say(`Kept the rule "${name}": a live node still declares it`);
  if (!removed.length && !kept.length) say("No rule to remove");
}
