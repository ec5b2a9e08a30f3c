import { existsSync, readdirSync, readFileSync } from "node:fs";
import type { Sql } from "../../db/connection";

/** What a span of work took. CPU times come from /proc, and are NaN on a system without it. */
export interface Cost {
  databaseCpuMs: number;
  /** Of the given processes and all below them, or of this process if none is given. */
  ownCpuMs: number;
  walBytes: number;
  /** Open to this database at the end, other than the benchmark's own. */
  connections: number;
}

const MS_PER_TICK = 10;

function processes(): { pid: number; parent: number; cpuMs: number }[] {
  const pids = existsSync("/proc/self/stat") ? readdirSync("/proc").filter((name) => /^\d+$/.test(name)) : [];
  return pids.flatMap((pid) => {
    try {
      const fields = readFileSync(`/proc/${pid}/stat`, "utf8")
        .replace(/^.*\) /s, "")
        .split(" ")
        .map(Number);
      // Its own time in user and kernel mode, and that of its children that have ended.
      const ticks = fields.slice(11, 15).reduce((sum, each) => sum + each);
      return { pid: Number(pid), parent: fields[1] ?? 0, cpuMs: ticks * MS_PER_TICK };
    } catch {
      return [];
    }
  });
}

function cpuMs(backend: number, own: readonly number[]): [database: number, own: number] {
  const table = processes();
  if (table.length === 0) return [NaN, NaN];
  const below = (pid: number | undefined): number =>
    table.reduce(
      (sum, row) => sum + (row.pid === pid ? row.cpuMs : row.parent === pid ? below(row.pid) : 0),
      0,
    );
  return [
    below(table.find((row) => row.pid === backend)?.parent),
    own.reduce((sum, pid) => sum + below(pid), 0),
  ];
}

/** Starts counting on a server of this host that does nothing else. Returns what reads the cost so far. */
export async function meterCost(sql: Sql, pids: readonly number[]): Promise<() => Promise<Cost>> {
  const [{ backend, lsn }] = await sql<[{ backend: number; lsn: string }]>`
    select pg_backend_pid() as backend, pg_current_wal_insert_lsn() as lsn`;
  const before = cpuMs(backend, pids);
  const ownBefore = process.cpuUsage();
  return async () => {
    const after = cpuMs(backend, pids);
    const { user, system } = process.cpuUsage(ownBefore);
    const [counts] = await sql<[Pick<Cost, "walBytes" | "connections">]>`
      select (pg_current_wal_insert_lsn() - ${lsn}::pg_lsn)::float8 as "walBytes", count(*)::integer as connections
      from pg_stat_activity
      where datname = current_database() and backend_type = 'client backend' and application_name <> 'signalbox bench'`;
    return {
      databaseCpuMs: after[0] - before[0],
      ownCpuMs: pids.length > 0 ? after[1] - before[1] : (user + system) / 1000,
      ...counts,
    };
  };
}
