import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { basename } from "node:path";

export interface ProcessInfo {
  command: string;
  /** Tells this process from a later one with the same id. */
  started: string;
}

function fromProc(pid: number): ProcessInfo | undefined {
  let stat: string;
  try {
    stat = readFileSync(`/proc/${pid}/stat`, "utf8");
  } catch {
    return undefined;
  }
  const nameEnd = stat.lastIndexOf(")");
  const fields = stat.slice(nameEnd + 2).split(" ");
  if (fields[0] === "Z" || fields[0] === "X") return undefined;
  return { command: stat.slice(stat.indexOf("(") + 1, nameEnd), started: fields[19] ?? "" };
}

function fromPs(pid: number): ProcessInfo | undefined {
  const { stdout } = spawnSync("ps", ["-o", "stat=,lstart=,comm=", "-p", String(pid)], {
    encoding: "utf8",
    env: { PATH: process.env.PATH, LC_ALL: "C", TZ: "UTC" } as unknown as NodeJS.ProcessEnv,
  });
  const [state, ...words] = (stdout ?? "").trim().split(/\s+/);
  if (!state || state.startsWith("Z")) return undefined;
  return {
    command: basename(words.slice(5).join(" ")),
    started: words.slice(1, 5).join("").replaceAll(":", ""),
  };
}

/** Nothing for a process that has ended, even if it lingers as a zombie, which `kill(pid, 0)` would count. */
export function processInfo(pid: number): ProcessInfo | undefined {
  if (!Number.isInteger(pid) || pid <= 0) return undefined;
  return process.platform === "linux" ? fromProc(pid) : fromPs(pid);
}
