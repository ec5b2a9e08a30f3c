import type { Sql } from "../../../../db/connection";
import type { ChoreContext, RunningChore } from "../../../engine/node/node-part";
import type { Assignment } from "../../../engine/node/workers/assignment";
import { within } from "../../../runtime/deadline";
import { startLoop } from "../../../runtime/loop";
import type { SavedReportsSettings } from "../model/config";
import {
  GUARD,
  TAG_PATTERN,
  type Backend,
  type Ending,
  type GuardReply,
  type GuardRequest,
} from "./guard-protocol";
import { inspectRole, type RoleStatus } from "./inspect-role";
import { openRole } from "./open-role";

const WATCH_MS = 100;
/** For the backends of nodes that have died. */
const SWEEP_MS = 10_000;
const IDLE_SECONDS = 2;
const PATIENCE_MS = 5000;

const OTHER_SERVER =
  "savedReports.databaseUrl has led to two servers, so the node could not end this query. Give it the address of one.";

interface Watched {
  assignment: Assignment;
  ending?: Ending;
  /** Set once its worker has given it up. */
  onEnded?(): void;
}

/** A role may end its own backends, and the engine's role need not be able to. Returns those that it has ended. */
function endBackends(
  sql: Sql,
  watched: number[],
  abandoned: number[],
): Promise<{ pid: number; ending: Ending }[]> {
  return sql`
    with report as materialized (
      select pid, case
          when pid in (select pid from pg_locks where locktype = 'advisory') then 'lock'
          when xact_start + substring(query from ${TAG_PATTERN}::text)::integer * interval '1 ms' < now() then 'timeout'
          when pid = any (string_to_array(${abandoned.join()}::text, ',')::integer[]) then 'abandoned'
        end as ending
      from pg_stat_activity
      where usename = session_user and pid <> pg_backend_pid()
        and (query ~ ${TAG_PATTERN}::text or pid = any (string_to_array(${watched.join()}::text, ',')::integer[])))
    select pid, ending, pg_terminate_backend(pid) from report where ending is not null`;
}

/**
 * Ends the backend of a saved report whose time is up, whose job has been stopped, or that has or awaits an advisory
 * lock. It runs in the node, which outlives a worker that is killed.
 */
export function startGuard(
  { log, running, answerWorkers }: ChoreContext,
  settings: SavedReportsSettings,
  onStatus: (status: RoleStatus) => Promise<void>,
): RunningChore {
  const watched = new Map<number, Watched>();
  let sql: Sql | undefined;
  let busyAt = -Infinity;

  async function onRole<T extends object>(work: (role: Sql) => Promise<T>): Promise<T> {
    const role = (sql ??= openRole(settings, "report guard", IDLE_SECONDS));
    const answer = await within(PATIENCE_MS, work(role));
    if (answer) return answer;
    if (sql === role) sql = undefined;
    await role.end({ timeout: 0 });
    throw new Error("The database of savedReports does not answer");
  }

  async function sweep(): Promise<void> {
    const live = new Set<Assignment>(running().flatMap(({ jobs }) => jobs));
    const abandoned = [...watched].filter(
      ([, { assignment, onEnded }]) => onEnded || assignment.verdict || !live.has(assignment),
    );
    const pids = abandoned.map(([pid]) => pid);
    const ended = await onRole((role) => endBackends(role, [...watched.keys()], pids));
    for (const { pid, ending } of ended) {
      const report = watched.get(pid);
      if (report) report.ending ??= ending;
    }
    for (const [pid, { onEnded }] of abandoned) {
      watched.delete(pid);
      onEnded?.();
    }
  }

  const isBusy = (): boolean => watched.size > 0 || performance.now() - busyAt < 1000;
  const loop = startLoop({
    name: "watch saved reports",
    intervalMs: WATCH_MS,
    log,
    async pass() {
      // While nothing runs, a role that cannot be used is for the status to tell of.
      await sweep().catch((error: unknown) => {
        if (watched.size > 0) throw error;
      });
      return isBusy() ? WATCH_MS : SWEEP_MS;
    },
  });

  /** No report starts that could not be ended. The role is inspected here, where the server's caches are warm. */
  async function admit({ pid, server }: Backend, assignment: Assignment | undefined): Promise<GuardReply> {
    const { server: own, ...status } = await onRole(inspectRole);
    if (own !== server) throw new Error(OTHER_SERVER);
    await onStatus(status);
    if (status.problem) return { problem: status.problem };
    if (!assignment) throw new Error("The job has left its worker");
    if (!isBusy()) loop.wake();
    busyAt = performance.now();
    watched.set(pid, { assignment });
    return {};
  }

  answerWorkers(GUARD, async (request: GuardRequest, assignment): Promise<GuardReply> => {
    if ("watch" in request) return admit(request.watch, assignment);
    if ("problem" in request) return onStatus({ role: null, problem: request.problem }).then(() => ({}));
    const report = watched.get(request.done);
    if (!report || request.cleanly) {
      watched.delete(request.done);
      return {};
    }
    await within(PATIENCE_MS, new Promise<void>((resolve) => ((report.onEnded = resolve), loop.wake())));
    return { ending: report.ending };
  });

  return {
    async stop(): Promise<void> {
      await loop.stop();
      for (const report of watched.values()) report.onEnded ??= (): void => {};
      if (watched.size > 0) await sweep().catch(() => {});
      await sql?.end({ timeout: 0 });
    },
  };
}
