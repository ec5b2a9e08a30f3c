import type { ChildProcess } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { packageRoot } from "../../db/package-root";
import { SignalboxError } from "../model/errors";
import { freePort } from "../runtime/ports";
import { accountFor, handOver, launch } from "./account";
import { complaintIn, isPglite, withNewLog, writeUrl, type Cluster } from "./cluster";
import { readLocalUrl, urlFile } from "./find-url";
import { disownStalePidFile, runningServer } from "./pid-file";
import { processInfo } from "./process-info";
import { findPrograms } from "./programs";

export type ServerSettings = Record<string, string | number>;

const POLL_MS = 25;
const RETRY_FOR_MS = 20_000;
const FAST_SHUTDOWN_MS = 30_000;
// Backends of a killed server that have yet to notice, or a port that was taken since we tried it.
const PASSING_FAULT = /still in use|could not create any TCP|EADDRINUSE/;

function savedUrl(cluster: Cluster): string {
  const url = readLocalUrl(cluster.folder);
  if (url && URL.canParse(url)) return url;
  throw new SignalboxError(
    "unavailable",
    `${urlFile(cluster.folder)}, which holds the local database's password, is missing or damaged. Restore it, or remove ${cluster.folder} to start empty.`,
  );
}

function launchPostgres(cluster: Cluster, port: number, settings: ServerSettings): ChildProcess {
  const account = accountFor(cluster.data);
  const version = Number(readFileSync(join(cluster.data, "PG_VERSION"), "utf8"));
  const program = join(findPrograms(account, version), "postgres");
  handOver(cluster.data, account);

  // No unix socket: its path is limited to about 100 bytes.
  const network = { port, listen_addresses: "127.0.0.1", unix_socket_directories: "" };
  // The role has our schema's name, so the stock path, `"$user", public`, would put the user's tables in it.
  const all = { ...settings, ...network, search_path: "public" };
  const flags = Object.entries(all).flatMap(([name, value]) => ["-c", `${name}=${value}`]);
  const args = (folder: string): string[] => ["-D", folder, ...flags];
  disownStalePidFile(cluster);
  return withNewLog(cluster, (output) => launch({ program, account, folder: cluster.data, args, output }));
}

function launchPglite(cluster: Cluster): ChildProcess {
  const entry = join(packageRoot(), "dist", "pglite.js");
  const args = (folder: string): string[] => [entry, folder];
  return withNewLog(cluster, (output) =>
    launch({ program: process.execPath, account: undefined, folder: cluster.folder, args, output }),
  );
}

/** Resolves to whether the server came up. */
async function launchServer(
  cluster: Cluster,
  settings: ServerSettings,
  signal?: AbortSignal,
): Promise<boolean> {
  // The same port as before if it is free, so that clients which outlive a restart find the server again.
  const saved = new URL(savedUrl(cluster));
  const port = await freePort(Number(saved.port));
  writeUrl(cluster, saved.password, port);

  const server = isPglite(cluster) ? launchPglite(cluster) : launchPostgres(cluster, port, settings);
  let ended = false;
  server.on("error", () => (ended = true)).on("exit", () => (ended = true));
  server.unref();
  while (!ended) {
    const running = runningServer(cluster);
    if (running?.ready) return true;
    // Not before it has written its id, which is how it is stopped.
    if (running) signal?.throwIfAborted();
    await sleep(POLL_MS);
  }
  return false;
}

/** Starts the server unless it is running, and returns its URL once it accepts connections. */
export async function startServer(
  cluster: Cluster,
  settings: ServerSettings,
  signal?: AbortSignal,
): Promise<string> {
  const giveUpAt = performance.now() + RETRY_FOR_MS;
  for (;;) {
    signal?.throwIfAborted();
    const running = runningServer(cluster);
    if (running ? running.ready : await launchServer(cluster, settings, signal)) return savedUrl(cluster);
    if (!running && (!PASSING_FAULT.test(complaintIn(cluster)) || performance.now() > giveUpAt)) {
      throw new SignalboxError(
        "unavailable",
        `Cannot start the local database: ${complaintIn(cluster)}. See ${cluster.log}`,
      );
    }
    await sleep(10 * POLL_MS);
  }
}

/** SIGINT is PostgreSQL's fast shutdown, and SIGQUIT its immediate one. Returns the id that was signalled. */
export function signalServer(cluster: Cluster, signal: "SIGINT" | "SIGQUIT"): number | undefined {
  const pid = runningServer(cluster)?.pid;
  try {
    if (pid) process.kill(pid, signal);
  } catch {
    // It ended in between.
  }
  return pid;
}

export async function stopServer(cluster: Cluster): Promise<void> {
  const pid = signalServer(cluster, "SIGINT");
  const hurry = setTimeout(() => signalServer(cluster, "SIGQUIT"), FAST_SHUTDOWN_MS);
  while (pid && processInfo(pid)) await sleep(POLL_MS);
  clearTimeout(hurry);
}
