import { existsSync, readdirSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { accountFor, handOver, launch } from "../local-db/account";
import { complaintIn, withNewLog, writeUrl, type Cluster } from "../local-db/cluster";
import { readLocalUrl } from "../local-db/find-url";
import { disownStalePidFile, runningServer } from "../local-db/pid-file";
import type { ServerSettings } from "../local-db/server";
import { installLine } from "../runtime/install-line";
import { freePort } from "../runtime/ports";
import { findTool } from "./postgres-tools";
import { until } from "./until";

const OFFSET_FILE = "clock-offset";

function findFaketime(): string {
  const folders = [
    "/usr/lib64",
    "/usr/lib",
    ...readdirSync("/usr/lib").map((name) => join("/usr/lib", name)),
  ];
  const found = folders.map((folder) => join(folder, "faketime", "libfaketime.so.1")).find(existsSync);
  if (found) return found;
  const name = "libfaketime";
  const line = installLine({ apt: name, dnf: name, apk: name, pacman: name, brew: name });
  throw new Error(`libfaketime is not installed. Install it with: ${line}`);
}

/** Puts the server's clock this far from the host's. Each of its processes follows within a second. */
export function stepClock({ data }: Cluster, seconds: number): void {
  const path = join(data, OFFSET_FILE);
  writeFileSync(`${path}.new`, `${seconds < 0 ? "" : "+"}${seconds}\n`, { mode: 0o644 });
  renameSync(`${path}.new`, path);
}

/** Starts a cluster's server under libfaketime, for `stepClock`, and returns its URL. */
export async function startWithSteppingClock(cluster: Cluster, settings: ServerSettings): Promise<string> {
  const saved = new URL(readLocalUrl(cluster.folder) ?? "");
  const port = await freePort(Number(saved.port));
  const all = {
    ...settings,
    port,
    listen_addresses: "127.0.0.1",
    unix_socket_directories: "",
    search_path: "public",
  };
  const args = (folder: string): string[] => [
    `LD_PRELOAD=${findFaketime()}`,
    `FAKETIME_TIMESTAMP_FILE=${folder}/${OFFSET_FILE}`,
    "FAKETIME_CACHE_DURATION=1",
    "FAKETIME_DONT_FAKE_MONOTONIC=1",
    "FAKETIME_DISABLE_SHM=1",
    "NO_FAKE_STAT=1",
    findTool("postgres"),
    `-D${folder}`,
    ...Object.entries(all).map(([name, value]) => `--${name}=${value}`),
  ];
  const account = accountFor(cluster.data);
  stepClock(cluster, 0);
  handOver(cluster.data, account);
  let started = false;
  await until("the server accepts connections", () => {
    if (runningServer(cluster)?.ready) return true;
    if (started) throw new Error(complaintIn(cluster));
    // It ends at once while the backends of a crashed server have yet to notice, and is then started again.
    started = true;
    disownStalePidFile(cluster);
    withNewLog(cluster, (output) => launch({ program: "env", account, folder: cluster.data, args, output }))
      .on("exit", () => (started = false))
      .unref();
    return false;
  });
  return writeUrl(cluster, saved.password, port);
}
