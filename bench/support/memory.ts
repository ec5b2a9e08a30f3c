import { readFileSync } from "node:fs";
import { descendantsOf } from "../../lib/test-support/processes";

/** From Linux's /proc, or 0 once the process has ended. `Pss_Anon` leaves out files, such as Node's own binary. */
export function pssMb(pid: number, field: "Pss" | "Pss_Anon" = "Pss"): number {
  try {
    const text = readFileSync(`/proc/${pid}/smaps_rollup`, "utf8");
    return (Number(new RegExp(`^${field}: +(\\d+)`, "m").exec(text)?.[1] ?? 0) * 1024) / 1e6;
  } catch (error) {
    if (process.platform !== "linux") throw error;
    return 0;
  }
}

/** Of a node and all its workers. */
export function totalPssMb(pid: number): number {
  return [pid, ...descendantsOf(pid)].reduce((sum, each) => sum + pssMb(each), 0);
}

/** The most that it has had resident, or 0 once it has ended. */
export function peakMb(pid: number): number {
  try {
    return Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1] ?? 0) / 1024;
  } catch {
    return 0;
  }
}
