// CPU time from Linux's /proc, so PostgreSQL must be on this host.
import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Sql } from "../../db/connection";

const MS_PER_TICK = 10;

/** Of all a process's threads, or undefined once it has ended. */
function processCpuMs(pid: number): number | undefined {
  try {
    const fields = readFileSync(`/proc/${pid}/stat`, "utf8").split(") ").at(-1)?.split(" ") ?? [];
    return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
  } catch {
    return undefined;
  }
}

/** A backend has one thread, whose time the scheduler knows to the nanosecond. */
function backendCpuMs(pid: number): number | undefined {
  try {
    return Number(readFileSync(`/proc/${pid}/schedstat`, "utf8").split(" ")[0]) / 1e6;
  } catch {
    return processCpuMs(pid);
  }
}

/** The CPU time that the backends which `pids` lists use in the next `ms`, those that start or end meanwhile included. */
export async function backendsCpuMs(pids: () => Promise<number[]>, ms: number): Promise<number> {
  const read = async (): Promise<[number, number][]> =>
    (await pids()).flatMap((pid) => {
      const used = backendCpuMs(pid);
      return used === undefined ? [] : [[pid, used]];
    });
  const before = new Map(await read());
  const after = new Map(before);
  for (const end = performance.now() + ms; performance.now() < end;) {
    await sleep(Math.min(2000, end - performance.now()));
    for (const [pid, used] of await read()) after.set(pid, used);
  }
  if (after.size === 0)
    throw new Error("No backend was found in /proc: PostgreSQL must run on this Linux host");
  return [...after].reduce((sum, [pid, used]) => sum + used - (before.get(pid) ?? 0), 0);
}

export async function backendsNamed(sql: Sql, pattern: string): Promise<number[]> {
  const rows = await sql<{ pid: number }[]>`
    select pid from pg_stat_activity where datname = current_database() and application_name ~ ${pattern}`;
  return rows.map((row) => row.pid);
}
