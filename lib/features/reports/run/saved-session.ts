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
import { GUARD, reportTag, type Ending, type GuardRequest } from "../role/guard-protocol";
import { inspectRole } from "../role/inspect-role";
import { describeConnectFault, openRole } from "../role/open-role";
import type { Session } from "./cursor";
import { holdTransaction, type HeldTransaction } from "./hold-transaction";
import { lineWhere, ReportError } from "./sql-fault";

const ROLLBACK_MS = 1000;
/** The guard ends the backend first, unless the network has gone silent. */
const LATE_MS = 1000;

function askGuard(ctx: JobContext, request: GuardRequest): Promise<Ending | undefined> {
  return askNode(GUARD, Context.attemptOf(ctx).order.seq, request);
}

/** A connection of the role that the guard watches, in a transaction. It throws if the role is not fit. */
async function connect(
  settings: SavedReportsSettings,
  ctx: JobContext,
): Promise<HeldTransaction & { sql: Sql; pid: number }> {
  let sql: Sql | undefined;
  async function inspect(): Promise<
    HeldTransaction & Awaited<ReturnType<typeof inspectRole>> & { sql: Sql }
  > {
    sql = openRole(settings, "report");
    const held = await holdTransaction(sql);
    return { sql, ...held, ...(await inspectRole(held.tx)) };
  }
  async function refuse(role: string | null, problem: string, mayPass = false): Promise<never> {
    await askGuard(ctx, { status: { role, problem } });
    throw mayPass ? new Error(problem) : new ReportError("off", savedReportsOff(problem));
  }
  try {
    const { role, problem, ...open } = await inspect().catch((error: unknown) =>
      refuse(null, describeConnectFault(error), isUnreachable(error)),
    );
    if (problem) await refuse(role, problem);
    await askGuard(ctx, { status: { role, problem }, pid: open.pid });
    return open;
  } catch (error) {
    await sql?.end({ timeout: 0 });
    throw error;
  }
}

const isCallOf =
  (pattern: RegExp): Parameters<typeof lineWhere>[1] =>
  ({ kind, text }, at, all) =>
    kind === "word" && pattern.test(text) && all[at + 1]?.text === "(";

export const NO_LOCKS = "A report may not take an advisory lock";

/** A fresh connection of the `savedReports` role, for this SQL alone. */
export async function openSavedSession(
  settings: SavedReportsSettings,
  text: string,
  timeoutMs: number,
  ctx: JobContext,
): Promise<Session> {
  const { sql, tx, rollBack, pid } = await connect(settings, ctx);
  const tag = reportTag(timeoutMs);
  const refusal = (message: string, call: RegExp): ReportError =>
    new ReportError("sql", { line: lineWhere(text, isCallOf(call), isCallOf(/_/)), message });
  const tookLock = (): ReportError => refusal(NO_LOCKS, /lock|_to_xml/);
  const deadline = performance.now() + timeoutMs;
  const drop = (): void => void sql.end({ timeout: 0 });
  const timer = setTimeout(drop, timeoutMs + LATE_MS);
  ctx.signal.addEventListener("abort", drop);

  /** For when no node is left to end it. A report can lift this, but not for the statement in which it does so. */
  const timeLeft = (): string => String(Math.max(1, Math.round(deadline - performance.now()) + 2 * LATE_MS));
  await tx`select set_config('statement_timeout', ${timeLeft()}::text, true),
    case when version() ~ 'linux' then set_config('client_connection_check_interval', '1s', true) end`;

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
    const ending = await askGuard(ctx, { done: pid, cleanly }).catch(() => undefined);
    if (ending === "lock") return tookLock();
    if (fault !== undefined && (ending === "timeout" || performance.now() >= deadline))
      return new ReportError(
        "timeout",
        `The query was stopped after ${formatDuration(timeoutMs)}, which is its time limit`,
      );
    // As it is, the fault would pass for a loss of the engine's own database.
    return isCut
      ? new Error(`The connection to the database of savedReports was lost: ${messageOf(fault)}`)
      : fault;
  }
  let closed: Promise<unknown> | undefined;
  return { tx, tag, afterFetch, close: (fault) => (closed ??= close(fault)) };
}
