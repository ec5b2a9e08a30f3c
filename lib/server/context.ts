import { connect, type Sql } from "../../db/connection";
import { renewablePool, renewOnSilence } from "../../db/renewable-pool";
import { watchWrites, type WriteWatch } from "../../db/watch-writes";
import { watchHold } from "../config/watch-hold";
import { environmentOf } from "../model/config/environment";
import { loadParts, type Feature } from "../runtime/feature";
import type { Log } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { openAccess, type Access } from "./access/access";
import { readAccessSettings } from "./access/settings";
import { startBulkRunner } from "./bulk/runner";
import type { CallContext, ConsoleService } from "./call-context";
import { startChores } from "./chores";
import { ChangeFeed } from "./stream/change-feed";
import { SharedReads } from "./stream/shared-reads";

/** A console's connections and background services. */
export interface ConsoleContext extends CallContext, Service {
  /** A connection of its own, so that slow reads delay neither the stream nor the health check. */
  probe: Sql;
  writes: WriteWatch;
  access: Access;
  changes: ChangeFeed;
  reads: SharedReads;
  demo?: true;
}

export interface ContextOptions {
  databaseUrl: string;
  features: readonly Feature[];
  /** The value of `SIGNALBOX_TOKEN`. */
  token: string | undefined;
  /** Where the settings of access and the secrets of alerts come from: `process.env` unless given. */
  env?: NodeJS.Dict<string>;
  /** The config's, for a console that runs beside a node. `SIGNALBOX_ENVIRONMENT` overrules it. */
  environment?: string;
  basePath?: string;
  log: Log;
  demo?: true;
}

/** Uses at most seven connections: four for requests and chores, the probe, and two that listen. */
export async function openContext(options: ContextOptions): Promise<ConsoleContext> {
  const { databaseUrl, features, token, env = process.env, basePath = "", log, demo } = options;
  const environment = environmentOf(env, options.environment);
  const declared = await loadParts(features, "consoleService");
  const signals = (await loadParts(features, "changeSignals")).flat();
  const accessSettings = { ...readAccessSettings(env), adminToken: token, basePath };
  const sql = renewablePool(() => connect(databaseUrl, { name: "console", max: 4, queryTimeoutMs: 20_000 }));
  const probe = connect(databaseUrl, {
    name: "console probe",
    max: 1,
    queryTimeoutMs: 3000,
    onClose: renewOnSilence(sql),
  });
  const disconnect = (): Promise<unknown> =>
    Promise.all([sql.end({ timeout: 1 }), probe.end({ timeout: 1 })]);

  const access = await openAccess(sql, accessSettings).catch(async (error: unknown) => {
    await disconnect();
    throw error;
  });
  const reads = new SharedReads();
  const changes = new ChangeFeed({ databaseUrl, sql: probe, log, signals, reads });
  const bulkRunner = startBulkRunner({ sql, log, features });
  const [hold, writes] = [watchHold({ sql, log, environment }), watchWrites(sql, log)];
  // So that the probe's silence is noticed before alerts and pages have waited long on other connections.
  const contact = startLoop({
    name: "reach the database",
    intervalMs: 2000,
    log,
    pass: async () => void (await probe`select`),
  });
  const own = [hold, writes, contact, changes, bulkRunner, startChores(sql, log)];
  const shared = { sql, log, features, env, writes };
  const running = new Map<ConsoleService, Service>();
  for (const service of declared) running.set(service, await service.start({ ...shared, databaseUrl, hold }));

  return {
    ...shared,
    probe,
    environment,
    access,
    changes,
    reads,
    demo,
    wakeBulkRunner: () => bulkRunner.wake(),
    service: <Running extends Service>(of: ConsoleService<Running>) => running.get(of) as Running,
    async stop(): Promise<void> {
      await Promise.all(declared.map((each) => each.needsDatabaseToStop && running.get(each)?.stop()));
      const services = [...own, ...running.values()];
      // Together, since closing the pools is what ends a pass that waits on a silent database.
      await Promise.all([...services.map((service) => service.stop()), disconnect()]);
    },
  };
}
