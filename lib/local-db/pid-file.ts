import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { errorCode } from "../../db/faults";
import { isPglite, type Cluster, type RunningServer } from "./cluster";
import { runningPglite } from "./pglite/files";
import { processInfo } from "./process-info";

function pidFile({ data }: Cluster): string {
  return join(data, "postmaster.pid");
}

function readLines(cluster: Cluster): string[] | undefined {
  try {
    return readFileSync(pidFile(cluster), "utf8").split("\n");
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
}

/** After a reboot the id may be anyone's, and in a copy of the folder it is the original's server. */
function serves(pid: number, { data }: Cluster): boolean {
  if (!/^(postgres|postmaster)$/.test(processInfo(pid)?.command ?? "")) return false;
  try {
    const [theirs, ours] = [statSync(`/proc/${pid}/cwd`), statSync(data)];
    return theirs.ino === ours.ino && theirs.dev === ours.dev;
  } catch {
    // Where its folder cannot be seen, the name has to do.
    return true;
  }
}

export function runningServer(cluster: Cluster): RunningServer | undefined {
  if (isPglite(cluster)) return runningPglite(cluster);
  const lines = readLines(cluster);
  const pid = Number(lines?.[0]);
  return serves(pid, cluster) ? { pid, ready: lines?.[7]?.trim() === "ready" } : undefined;
}

/**
 * PostgreSQL will not start while the id in a stale file exists, be it a zombie or a stranger. It does
 * disregard its parent's id. Removing the file instead would skip its check for surviving backends.
 */
export function disownStalePidFile(cluster: Cluster): void {
  const lines = readLines(cluster);
  if (lines) writeFileSync(pidFile(cluster), [process.pid, ...lines.slice(1)].join("\n"));
}
