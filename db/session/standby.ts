import type postgres from "postgres";
import { errorCode } from "../faults";

// In a failover an address may lead to a standby for a moment, and a connection made then would stay there for its
// whole life. It is not refused, so that a console can still read, and a write fails with the true cause.

/** The server announces these as a connection opens, and when they change. */
const READ_ONLY = ["in_hot_standby", "default_transaction_read_only"];
const READ_ONLY_LIFE_SECONDS = 1;
const EVICTION_GAP_MS = 200;

/** Fails on a standby, as a write would. What a pooler announces may be of another server, so only a statement can tell. */
export const REFUSE_STANDBY = "select pg_current_xact_id() where pg_is_in_recovery()";

/** Gives a connection to a server that takes no writes a short life, so that the address is soon tried again. */
export function leaveReadOnlyServers(sql: postgres.Sql, closesOthers: boolean): void {
  const usual = sql.options.max_lifetime as number | null | (() => number);
  const announced = sql.parameters as Record<string, unknown>;
  Object.assign(sql.options, {
    // The driver asks just after it has taken in the new connection's announcements.
    max_lifetime(): number | null {
      if (READ_ONLY.some((name) => announced[name] === "on")) return READ_ONLY_LIFE_SECONDS;
      return typeof usual === "function" ? usual() : usual;
    },
    // For a primary that is demoted under open connections. Each first finishes what it is doing.
    onparameter(name: string, value: unknown): void {
      if (closesOthers && value === "on" && READ_ONLY.includes(name)) void sql.close();
    },
  });
}

/**
 * Behind a pooler it is the pooler's connections that stay on the standby. Give the result each fault: after a write
 * that was refused, it has the server connection that it is lent end itself, if that is on a standby.
 */
export function evictPooledStandby(sql: postgres.Sql): (error: unknown) => void {
  let lastAt = -Infinity;
  return (error) => {
    if (errorCode(error) !== "25006" || performance.now() - lastAt < EVICTION_GAP_MS) return;
    lastAt = performance.now();
    sql`select pg_terminate_backend(pg_backend_pid()) where pg_is_in_recovery()`.catch(() => {});
  };
}
