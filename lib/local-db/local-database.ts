import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { messageOf, SignalboxError } from "../model/errors";
import { createLog } from "../runtime/logger";
import { startLoop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import { clusterIn, hasData, isPglite, type Cluster } from "./cluster";
import { createCluster, createPglite } from "./create-cluster";
import { runningServer } from "./pid-file";
import { MissingPrograms } from "./programs";
import { exclusively, joinRoster } from "./roster";
import { signalServer, startServer, stopServer, type ServerSettings } from "./server";

export interface LocalDatabase extends Service {
  url: string;
  isPglite: boolean;
}

export interface LocalDatabaseOptions {
  /** PostgreSQL's settings. They apply if this process is the one that starts the server. */
  settings?: ServerSettings;
  signal?: AbortSignal;
  /** Given this, a new database falls back to PGlite where PostgreSQL is missing. It is told why. */
  onPglite?: (cause: string) => void;
}

const CHECK_EVERY_MS = 2000;

async function open(
  cluster: Cluster,
  { settings = {}, signal, onPglite }: LocalDatabaseOptions,
): Promise<LocalDatabase> {
  const lock = join(cluster.folder, "lock");
  mkdirSync(cluster.folder, { recursive: true, mode: 0o700 });
  writeFileSync(join(cluster.folder, ".gitignore"), "*\n");
  const user = joinRoster(join(cluster.folder, "users"));

  // For a forced stop or a crash, when nothing can be awaited.
  const onExit = (): void => {
    user.leave();
    if (user.isAlone()) signalServer(cluster, "SIGINT");
  };
  process.once("exit", onExit);

  async function leave(): Promise<void> {
    user.leave();
    const stopIfLast = async (): Promise<void> => (user.isAlone() ? stopServer(cluster) : undefined);
    if (user.isAlone() && existsSync(cluster.folder)) await exclusively(lock, stopIfLast);
    process.off("exit", onExit);
  }

  async function start(): Promise<string> {
    try {
      if (!hasData(cluster)) await createCluster(cluster, { durable: settings.fsync !== "off" });
    } catch (error) {
      if (!onPglite || !(error instanceof MissingPrograms)) throw error;
      onPglite(error.message);
      await createPglite(cluster);
    }
    return startServer(cluster, settings, signal);
  }

  const url = await exclusively(lock, start, signal).catch(async (error: unknown) => {
    await leave().catch(() => {});
    throw error;
  });

  const log = createLog("database");
  const keeper = startLoop({
    name: "restart the local database",
    intervalMs: CHECK_EVERY_MS,
    log,
    async pass(): Promise<void> {
      if (runningServer(cluster) || !hasData(cluster)) return;
      const now = await exclusively(lock, () => startServer(cluster, settings));
      log.warn(
        `The local database had stopped, and runs again${now === url ? "" : " on another port: restart Signalbox"}`,
      );
    },
  });

  let stopping: Promise<void> | undefined;
  return { url, isPglite: isPglite(cluster), stop: () => (stopping ??= keeper.stop().then(leave)) };
}

/**
 * Uses the private database in `folder`, which is created and started if need be. Any number of
 * processes may share it, and the last to stop stops the server, even one left over from a `kill -9`.
 */
export async function openLocalDatabase(
  folder: string,
  options: LocalDatabaseOptions = {},
): Promise<LocalDatabase> {
  try {
    return await open(clusterIn(folder), options);
  } catch (error) {
    if (!(error instanceof Error && "syscall" in error)) throw error;
    throw new SignalboxError(
      "unavailable",
      `Cannot use the local database in ${folder}: ${messageOf(error)}`,
    );
  }
}
