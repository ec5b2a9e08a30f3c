import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../../runtime/write-whole";
import type { Cluster, RunningServer } from "../cluster";
import { processInfo } from "../process-info";

const pidFile = ({ pglite }: Cluster): string => join(pglite, "server.json");

/** Nothing in PGlite locks its data, so this record and the lock around a start keep a second server off it. */
export function recordServer(cluster: Cluster, { pid, ready }: RunningServer): void {
  const record = { pid, ready, started: processInfo(pid)?.started, in: cluster.folder };
  writeWhole(pidFile(cluster), JSON.stringify(record));
}

export function runningPglite(cluster: Cluster): RunningServer | undefined {
  if (!existsSync(pidFile(cluster))) return undefined;
  const record = JSON.parse(readFileSync(pidFile(cluster), "utf8")) as RunningServer &
    Record<string, unknown>;
  // After a reboot the id may be anyone's, and in a copy of the folder it is the original's server.
  const info = processInfo(record.pid);
  return info && info.started === record.started && record.in === cluster.folder ? record : undefined;
}
