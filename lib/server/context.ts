import { hostname } from "node:os";
import { connect, type Sql } from "../../db/connection";
import { renewablePool, renewOnSilence } from "../../db/renewable-pool";
import { watchWrites, type WriteWatch } from "../../db/watch-writes";
import { watchHold } from "../config/watch-hold";
import { startAlerts } from "../features/alerts";
import { startCollector, type RunningCollector } from "../features/events";
import { startWatcher } from "../features/findings";
import { startRollupChores } from "../features/look-back";
import { Writer } from "../features/sync-rules";
import { environmentOf } from "../model/config-environment";
import type { Log } from "../runtime/logger";
import type { Loop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { openAccess, type Access } from "./access/access";
import { readAccessSettings } from "./access/settings";
import { startBulkRunner } from "./bulk/runner";
import { startChores, watchContact } from "./chores";
import { createChangeFeed, type ChangeFeed } from "./stream/change-feed";

/** The one object through which routes reach a console's connections and background services. */
export interface ConsoleContext extends Service {
  sql: Sql;
  /** A connection of its own, so that slow reads delay neither the stream nor the health check. */
  probe: Sql;
  log: Log;
  /** Holds the secrets that alert channels name. */
  env: NodeJS.Dict<string>;
  /** This process's own name for its environment, which may not be the database's. */
  environment: string | undefined;
  writes: WriteWatch;
  access: Access;
  changes: ChangeFeed;
  bulkRunner: Loop;
  writer: Writer;
  events: RunningCollector;
  demo?: true;
  /** Set by a command, which has someone to show the progress of a long call to. */
  onProgress?: (doing: string, done: number, total: number) => void;
}

export interface ContextOptions {
  databaseUrl: string;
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
export async function openContext({
  databaseUrl,
  token,
  env = process.env,
  environment: configured,
  basePath = "",
  log,
  demo,
}: ContextOptions): Promise<ConsoleContext> {
  const environment = environmentOf(env, configured);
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
  const changes = createChangeFeed({ databaseUrl, sql: probe, log });
  const bulkRunner = startBulkRunner(sql, log);
  const events = startCollector({ sql: () => sql, kind: "console", log });
  // So that its first request meets the settings in force. Its loop makes up for a fault.
  await events.sync().catch(() => {});
  const writer = new Writer(sql, databaseUrl);
  const [hold, writes] = [watchHold({ sql, log, environment }), watchWrites(sql, log)];
  const services = [
    hold,
    writes,
    watchContact(probe, log),
    changes,
    bulkRunner,
    startChores(sql, log),
    startRollupChores(sql, log),
    startWatcher(sql, log),
  ];
  services.push(
    startAlerts({
      sql,
      log,
      env,
      hold,
      writes,
      process: `the console on ${hostname()} (pid ${process.pid})`,
    }),
  );

  return {
    sql,
    probe,
    log,
    env,
    environment,
    writes,
    access,
    changes,
    bulkRunner,
    writer,
    events,
    demo,
    async stop(): Promise<void> {
      await Promise.all([events.stop(), writer.stop()]);
      // Together, since closing the pools is what ends a pass that waits on a silent database.
      await Promise.all([...services.map((service) => service.stop()), disconnect()]);
    },
  };
}
