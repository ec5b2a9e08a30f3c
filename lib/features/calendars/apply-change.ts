import { transaction, type Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { counted } from "../../model/text/words";
import type { AuditNote } from "../../server/audit/write-audit";
import { confirmedIn, readIdSet } from "../../server/plans/id-set";
import { confirmedRows, writePlan, type Intent } from "../../server/plans/plan";
import type { Call } from "../../server/route";
import { asWriter, previewRetime, reachedBy, retime, type Retimed, type Retiming } from "../subscriptions";
import type { ChangeReceipt, ChangeRequest } from "./model/change";
import type { Tense } from "./receipts";

/** A change to a calendar or a shared schedule that has passed its checks. */
export interface PreparedChange {
  retiming: Retiming;
  /** With what it replaces, so that a plan goes stale when a colleague changes that. */
  intent: Intent;
  tell(retimed: Retimed, tense: Tense): string;
  note?: AuditNote;
  /** Writes its own row. */
  store(): Promise<unknown>;
}

/** A subscription cannot be left out of a change to what it follows, so one that the preview did not count stops it. */
async function refuseNewcomers(
  tx: Queryable,
  { retiming, intent }: PreparedChange,
  plan: string,
): Promise<void> {
  const confirmed = confirmedRows(plan, intent, ["users"]);
  const [{ count }] = await tx<[{ count: number }]>`
    select count(*)::int from (${reachedBy(tx, retiming)}) s where not ${confirmedIn(tx, confirmed?.users)}`;
  if (count === 0) return;
  const message = `${counted(count, "more subscription")} began to use it after the preview, so nothing was done. Look at the preview again.`;
  throw new SignalboxError("conflict", message);
}

function receiptOf(change: PreparedChange, retimed: Retimed, tense: Tense): ChangeReceipt {
  const { subscriptions, moved, stopped, switched, pausedAlone, nextDueAt } = retimed;
  return {
    subscriptions,
    touched: moved + stopped + switched,
    pausedAlone,
    nextDueAt: nextDueAt?.toISOString() ?? null,
    message: change.tell(retimed, tense),
  };
}

/** Previews a change, or makes it and audits it in one transaction. */
export function applyChange(
  { sql, actor, audit }: Pick<Call, "sql" | "actor" | "audit">,
  { dryRun, plan }: ChangeRequest,
  prepare: (tx: Queryable) => Promise<PreparedChange>,
): Promise<ChangeReceipt> {
  if (dryRun) {
    audit.skip();
    return transaction(sql, async (tx) => {
      const change = await prepare(tx);
      // Read first, so that the plan holds none that the counts lack.
      const users = await readIdSet(tx, reachedBy(tx, change.retiming));
      const receipt = receiptOf(change, await previewRetime(tx, change.retiming), "will");
      return { ...receipt, plan: writePlan([change.intent, { users }]) };
    });
  }
  return asWriter(sql, async (tx) => {
    const change = await prepare(tx);
    if (plan !== undefined) await refuseNewcomers(tx, change, plan);
    const receipt = receiptOf(change, await retime(tx, change.retiming, actor), "done");
    await change.store();
    const { message, subscriptions, touched } = receipt;
    await audit(tx, { ...change.note, detail: { message, subscriptions, touched } });
    return receipt;
  });
}
