import type { Sql } from "../../../../db/connection";
import { errorCode, isUnreachable } from "../../../../db/faults";
import { askNode } from "../../../engine/worker/ask-node";
import { Context } from "../../../engine/worker/context";
import { formatDuration } from "../../../model/duration";
import { messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { within } from "../../../runtime/deadline";
import type { SavedReportsSettings } from "../model/config";
import { savedReportsOff } from "../model/role";
import { ONLY_READS } from "../model/statement";
import {
  GUARD,
  reportTag,
  SERVER,
  type Backend,
  type GuardReply,
  type GuardRequest,
} from "../role/guard-protocol";
import { describeConnectFault, openRole } from "../role/open-role";
import type { Session } from "./cursor";
import { holdTransaction, type HeldTransaction } from "./hold-transaction";
import { lineWhere, ReportError } from "./sql-fault";

const ROLLBACK_MS = 1000;
/** The guard ends the backend first, unless the network has gone silent. */
const LATE_MS = 1000;

function askGuard(ctx: JobContext, request: GuardRequest): Promise<GuardReply> {
  return askNode(GUARD, Context.attemptOf(ctx).order.seq, request);
}

/** As it is, the fault would pass for a loss of the engine's own database. */
const lostConnection = (fault: unknown): Error =>
  new Error(`The connection to the database of savedReports was lost: ${messageOf(fault)}`);

type Connection = HeldTransaction & Backend & { sql: Sql };

/** Its own timeout and the check of its client are for when no node is left to end it. */
async function begin(sql: Sql, timeoutMs: number, watched: Backend): Promise<HeldTransaction> {
  const held = await holdTransaction(sql);
  const [{ pid }] = await held.tx.unsafe<[Pick<Backend, "pid">]>(`
    select pg_backend_pid() as pid, set_config('statement_timeout', '${timeoutMs + 2 * LATE_MS}', true),
      case when version() ~ 'linux' then set_config('client_connection_check_interval', '1s', true) end`);
  // The driver opens a lost connection again, and the guard does not know the new one.
  if (pid !== watched.pid) throw new Error("its backend has changed");
  return held;
}

/** A connection of the role that the guard watches, in a transaction. It throws if the role is not fit. */
async function connect(
  settings: SavedReportsSettings,
  timeoutMs: number,
  ctx: JobContext,
): Promise<Connection> {
  let opened: Sql | undefined;
  async function open(): Promise<Backend & { sql: Sql }> {
    const sql = (opened = openRole(settings, "report"));
    const [backend] = await sql.unsafe<[Backend]>(`select pg_backend_pid() as pid, ${SERVER} as server`);
    return { ...backend, sql };
  }
  async function refuse(error: unknown): Promise<never> {
    const problem = describeConnectFault(error);
    await askGuard(ctx, { problem });
    throw isUnreachable(error) ? new Error(problem) : new ReportError("off", savedReportsOff(problem));
  }
  try {
    const { sql, ...backend } = await open().catch(refuse);
    // Before the transaction, which on PGlite or behind a full pooler would keep the guard from its answer.
    const { problem } = await askGuard(ctx, { watch: backend });
    if (problem) throw new ReportError("off", savedReportsOff(problem));
    const held = await begin(sql, timeoutMs, backend).catch((fault: unknown) => {
      throw lostConnection(fault);
    });
    return { ...held, ...backend, sql };
  } catch (error) {
    await opened?.end({ timeout: 0 });
    throw error;
  }
}

const isCallOf =
  (pattern: RegExp): Parameters<typeof lineWhere>[1] =>
  ({ kind, text }, at, all) =>
    kind === "word" && pattern.test(text) && all[at + 1]?.text === "(";

const NO_LOCKS = "A report may not take an advisory lock";

/** A fresh connection of the `savedReports` role, for this SQL alone. */
export async function openSavedSession(
  settings: SavedReportsSettings,
  text: string,
  { timeoutMs, firstFetchMs }: { timeoutMs: number; firstFetchMs: number | undefined },
  ctx: JobContext,
): Promise<Session> {
  const { sql, tx, rollBack, pid } = await connect(settings, timeoutMs, ctx);
  const tag = reportTag(timeoutMs);
  const refusal = (message: string, call: RegExp): ReportError =>
    new ReportError("sql", { line: lineWhere(text, isCallOf(call), isCallOf(/_/)), message });
  const tookLock = (): ReportError => refusal(NO_LOCKS, /lock|_to_xml/);
  const deadline = performance.now() + timeoutMs;
  const drop = (): void => void sql.end({ timeout: 0 });
  const timer = setTimeout(drop, timeoutMs + LATE_MS);
  ctx.signal.addEventListener("abort", drop);

  /** A report can lift `statement_timeout`, but not for the statement in which it does so. */
  const timeLeft = (): string => String(Math.max(1, Math.round(deadline - performance.now()) + 2 * LATE_MS));

  async function afterPlan(): Promise<void> {
    if (firstFetchMs !== undefined && firstFetchMs < timeoutMs)
      await tx.unsafe(`${tag}set local statement_timeout = ${firstFetchMs}`);
  }

  async function afterFetch(): Promise<void> {
    const [{ wrote, locked }] = await tx.unsafe<[{ wrote: boolean; locked: boolean }]>(`${tag}
      select pg_catalog.pg_current_xact_id_if_assigned() is not null
          or pg_catalog.current_setting('transaction_read_only') = 'off' as wrote,
        exists (select from pg_catalog.pg_locks where locktype = 'advisory' and pid = ${pid}) as locked,
        pg_catalog.set_config('statement_timeout', '${timeLeft()}', true)`);
    if (locked) throw tookLock();
    if (wrote)
      throw refusal(`${ONLY_READS}, and this one has begun to write`, /^lo_|set_config|xact|txid|_to_xml/);
  }

  async function close(fault: unknown): Promise<unknown> {
    clearTimeout(timer);
    ctx.signal.removeEventListener("abort", drop);
    const isCut = isUnreachable(fault) || /^CONNECTION_|^UNSAFE_TRANSACTION$/.test(errorCode(fault) ?? "");
    const cleanly =
      !isCut &&
      (await within(
        ROLLBACK_MS,
        rollBack().then(() => true),
      )) === true;
    await sql.end({ timeout: cleanly ? 1 : 0 });
    const { ending } = await askGuard(ctx, { done: pid, cleanly }).catch((): GuardReply => ({}));
    if (ending === "lock") return tookLock();
    // However late it has come.
    if (fault instanceof ReportError && fault.about === "sql") return fault;
    if (fault !== undefined && (ending === "timeout" || performance.now() >= deadline))
      return new ReportError(
        "timeout",
        `The query was stopped after ${formatDuration(timeoutMs)}, which is its time limit`,
      );
    return isCut ? lostConnection(fault) : fault;
  }
  let closed: Promise<unknown> | undefined;
  return { tx, tag, afterPlan, afterFetch, close: (fault) => (closed ??= close(fault)) };
}
