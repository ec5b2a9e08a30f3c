import { and, eq, sql as raw, type SQL } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { orm } from "../../../../db/orm";
import { alert, alertChannel } from "../../../../db/schema/alerts";
import { isRedirect } from "../../../destinations/delivery-error";
import { isPermanentError, isRetryAfterError, messageOf } from "../../../model/errors";
import { SEND_TIMEOUT_MS, type Message } from "./send-alert";

export interface ClaimedAlert extends Message {
  row: string;
  channel: string;
  tries: number;
  ageMs: number;
}

export const CLAIM_MS = 3 * SEND_TIMEOUT_MS;
const FIRST_WAIT_MS = 1000;
export const LONGEST_WAIT_MS = 5 * 60_000;
const GIVE_UP_AFTER_MS = 86_400_000;
/** A receiver that is being deployed may answer 404 for a moment, and an alert is too important to lose to that. */
const TRIES_IF_REFUSED = 6;

/**
 * Takes the oldest due alert of each of these channels. A closing waits until its opening has had its outcome. A process
 * that is held takes only the alert under `holdKey`. One due after any wait is from before the clock stepped back.
 */
export function claimAlerts(
  sql: Queryable,
  channels: readonly string[],
  environment: string | null,
  holdKey: string | null,
): Promise<ClaimedAlert[]> {
  return sql<ClaimedAlert[]>`
    update signalbox.alert set tries = tries + 1, due_at = now() + ${CLAIM_MS}::int * interval '1 ms'
    where id = any (array(
      select due.id from unnest(${channels}::text[]) c (name), lateral (
        select id from signalbox.alert a
        where state = 'pending' and channel = c.name
          and (due_at <= now() or due_at > clock_timestamp() + ${LONGEST_WAIT_MS}::int * interval '1 ms')
          and coalesce(finding_id = ${holdKey}::int8, not signalbox.is_held(${environment}::text))
          and (event = 'opened' or not exists (
            select from signalbox.alert opening
            where (opening.finding_id, opening.channel, opening.event, opening.state) = (a.finding_id, a.channel, 'opened', 'pending')))
        order by id limit 1 for update skip locked) due))
    returning id as row, channel, tries, message_id as id, content, coalesce(accepted, '[]') as accepted,
      date_part('epoch', now() - created_at) * 1000 as "ageMs"`;
}

/** Null to give up. */
export function waitAfter(
  error: unknown,
  { tries, ageMs }: Pick<ClaimedAlert, "tries" | "ageMs">,
): number | null {
  if (isRedirect(error)) return null;
  if (ageMs > GIVE_UP_AFTER_MS || (isPermanentError(error) && tries >= TRIES_IF_REFUSED)) return null;
  const backoffMs = FIRST_WAIT_MS * 2 ** (tries - 1);
  return Math.min(isRetryAfterError(error) ? error.delayMs : backoffMs, LONGEST_WAIT_MS);
}

export async function noteOutcome(sql: Queryable, channel: string, error: string | null): Promise<void> {
  await orm(sql)
    .update(alertChannel)
    .set({ triedAt: raw`now()`, error })
    .where(eq(alertChannel.name, channel));
  await notify(sql, "changes");
}

/** False once another process has claimed the alert. */
const stillClaimed = ({ row, tries }: ClaimedAlert): SQL | undefined =>
  and(eq(alert.id, row), eq(alert.tries, tries));

/** Stores how a send went. */
export async function settleAlert(
  sql: Queryable,
  claim: ClaimedAlert,
  fault?: { error: unknown },
): Promise<void> {
  const waitMs = fault ? waitAfter(fault.error, claim) : null;
  // Those who have the mail must hear of the closing, whoever else was refused.
  const reached = !fault || claim.accepted.length > 0;
  const state = waitMs !== null ? "pending" : reached ? "sent" : "failed";
  const dueAt = raw`now() + ${waitMs ?? 0}::float8 * interval '1 ms'`;
  await orm(sql).update(alert).set({ state, dueAt, accepted: claim.accepted }).where(stillClaimed(claim));
  await noteOutcome(sql, claim.channel, fault ? messageOf(fault.error) : null);
}

/** For a process that stops in mid-send, so that the next need not wait for the claim to end. */
export async function releaseAlert(sql: Queryable, claim: ClaimedAlert): Promise<void> {
  await orm(sql)
    .update(alert)
    .set({ dueAt: raw`now()` })
    .where(stillClaimed(claim));
}

/** Deletes what has no more use. An open finding keeps its rows, which say who must hear of its closing. */
export async function pruneAlerts(sql: Queryable): Promise<void> {
  await sql`
    delete from signalbox.alert a where created_at < now() - interval '7 days'
      and not exists (select from signalbox.finding f where f.id = a.finding_id and f.closed_at is null)
      and not exists (select from signalbox.alert b where b.finding_id = a.finding_id and b.created_at > now() - interval '7 days')`;
  await sql`
    delete from signalbox.guard_run g where at < now() - interval '31 days'
      and not exists (select from signalbox.finding f where f.id = g.finding_id)`;
  await sql`delete from signalbox.alert_missing_variable where reported_at < now() - interval '1 hour'`;
}
