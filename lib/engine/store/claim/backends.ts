import { createHash } from "node:crypto";
import type { Queryable } from "../../../../db/connection";

// A worker's connections are known by their application_name, which a pooler passes on. A remembered pid would
// be a stranger's behind one.

export function nodeBackend(nodeId: string): string {
  return `signalbox:${nodeId}:`;
}

export function workerBackend(nodeId: string, processNumber: number): string {
  return `${nodeBackend(nodeId)}${processNumber}:`;
}

export function ruleTag(rule: string): string {
  return createHash("md5").update(rule).digest("hex").slice(0, 8);
}

/** The name also tells a rule's trigger which rule's job is writing, and how deep in a chain. */
export function applicationName(backend: string, rule: string | null, depth: number | null): string {
  if (rule === null) return backend;
  return `${backend}${ruleTag(rule)}:${depth ?? 1}`;
}

/** Frees the locks of a dead worker or node: a backend in a long query does not notice that its client has gone. */
export async function endBackends(sql: Queryable, prefix: string): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and starts_with(application_name, ${prefix}) and xact_start is not null`;
}

/**
 * Frees the locks of an engine's transaction whose connection went silent in the middle of a statement's messages.
 * The server counts that one as active, so none of its timeouts applies, and TCP takes hours to give up.
 */
export async function endAbandoned(sql: Queryable, silentMs: number): Promise<void> {
  await sql`
    select pg_terminate_backend(pid) from pg_stat_activity
    where datname = current_database() and usename = current_user and state = 'active' and wait_event_type = 'Client'
      and state_change < now() - ${silentMs}::int * interval '1 ms'
      and (application_name in ('signalbox node', 'signalbox lease')
        or application_name in ('signalbox console', 'signalbox client') and backend_xid is not null)`;
}
