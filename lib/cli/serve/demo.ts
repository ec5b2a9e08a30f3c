import { loadConfig } from "../../config/load";
import { startDemo } from "../../demo/start-demo";
import { localDatabaseFolder } from "../../local-db/find-url";
import type { AddressFlags, NodeFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openLocal } from "../toolkit/open-database";
import { checkAddress, runConsole } from "./run-console";
import { runNode } from "./run-project";

export async function demo(flags: AddressFlags & NodeFlags, lifetime: Lifetime): Promise<void> {
  await checkAddress(flags);
  const folder = localDatabaseFolder("demo");
  const databaseUrl = await openLocal(folder, lifetime);
  const { configPath, routes, startTraffic } = await startDemo(databaseUrl, folder, lifetime);
  const loaded = await loadConfig(configPath, { signal: lifetime.signal });
  await runNode({ databaseUrl, loaded, name: flags.node }, lifetime);
  await lifetime.own(startTraffic());
  await runConsole(flags, { databaseUrl, drills: routes }, lifetime);
}
