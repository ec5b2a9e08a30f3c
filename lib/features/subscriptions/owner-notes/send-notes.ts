import { tryLock } from "../../../../db/locks";
import { transaction } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { ownerNote } from "../../../../db/schema/destinations";
import { addressFault, NOT_ALLOWED, readRecipientLimit } from "../../../destinations/allowed-domains";
import { deliveryError } from "../../../destinations/delivery-error";
import type { ChoreContext } from "../../../engine/node/node-part";
import { messageOf } from "../../../model/errors";
import { startLoop } from "../../../runtime/loop";
import type { Service } from "../../../runtime/service";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { loadNotices } from "../../alerts";
import type { Alert } from "../../alerts/model/api";
import { addLateNews, dropUnownedNews, ownersToTell, pruneNews, takeNews } from "./news";
import { wordNote } from "./word-note";

interface ClaimedNote {
  row: string;
  owner: string;
  id: string;
  content: Alert;
  tries: number;
  ageMs: number;
}

const POLL_MS = 3000;
const PRUNE_EVERY_MS = 3_600_000;
const AT_ONCE = 4;

/** Turns news into notes, in one transaction, on one node at a time. Returns whether it made any. */
async function queueNotes({ sql, config }: ChoreContext): Promise<boolean> {
  const [{ composeNotice, readSetup }, redactor] = await Promise.all([loadNotices(), readRedactor(sql)]);
  return transaction(sql, async (tx) => {
    if (!(await tryLock(tx, "owner_notes"))) return false;
    await addLateNews(tx);
    await dropUnownedNews(tx);
    const owners = await ownersToTell(tx, config.deliveries.noteAfter);
    if (owners.length === 0) return false;
    const setup = await readSetup(tx);
    for (const ids of owners) {
      const [first, ...others] = await takeNews(tx, ids);
      if (!first) continue;
      const { title, text, notes, path } = wordNote([first, ...others], redactor);
      const content = { ...composeNotice("deliveries.undelivered", title, text, setup, path), notes };
      await orm(tx).insert(ownerNote).values({ owner: first.owner, content });
    }
    return true;
  });
}

/** One that is due after any wait is from before the clock stepped back. */
async function claimNotes({ sql }: ChoreContext): Promise<ClaimedNote[]> {
  const { CLAIM_MS, LONGEST_WAIT_MS } = await loadNotices();
  return sql<ClaimedNote[]>`
    update signalbox.owner_note set tries = tries + 1, due_at = now() + ${CLAIM_MS}::int * interval '1 ms'
    where id = any(array(
      select id from signalbox.owner_note where state = 'pending'
        and (due_at <= now() or due_at > clock_timestamp() + ${LONGEST_WAIT_MS}::int * interval '1 ms')
      order by due_at limit ${AT_ONCE}::int for update skip locked))
    returning id as row, owner, message_id as id, content, tries, date_part('epoch', now() - created_at) * 1000 as "ageMs"`;
}

async function mailNote(
  note: ClaimedNote,
  { sql, config, hold }: ChoreContext,
  signal: AbortSignal,
): Promise<void> {
  const { mailNotice, readSetup } = await loadNotices();
  const outside = addressFault(note.owner, await readRecipientLimit(sql));
  if (outside) throw deliveryError(outside, { cause: NOT_ALLOWED, permanent: true });
  const setup = await readSetup(sql);
  const settings = { ...setup, smtp: config.deliveries.smtp ?? setup.smtp };
  const environment = hold.current()?.environment ?? null;
  await mailNotice(
    note.owner,
    { ...note, accepted: [] },
    { settings, env: process.env, environment, signal },
  );
}

async function sendNote(note: ClaimedNote, context: ChoreContext, signal: AbortSignal): Promise<void> {
  const { waitAfter } = await loadNotices();
  const fault = await mailNote(note, context, signal).then(
    () => undefined,
    (error: unknown) => ({ error: messageOf(error), waitMs: signal.aborted ? 0 : waitAfter(error, note) }),
  );
  const state = !fault ? "sent" : fault.waitMs === null ? "failed" : "pending";
  if (fault && !signal.aborted && (state === "failed" || note.tries === 1)) {
    const next = state === "failed" ? "and has given up" : "will try again";
    context.log.warn(`Cannot send a note to the owner ${note.owner}, ${next}: ${fault.error}`);
  }
  await context.sql`
    update signalbox.owner_note set state = ${state}::text, error = ${fault?.error ?? null}::text,
      due_at = now() + ${fault?.waitMs ?? 0}::float8 * interval '1 ms'
    where id = ${note.row}::bigint and tries = ${note.tries}::int`;
}

/** Tells owners of the deliveries that have not arrived. It runs in the node, so that no task or pause holds it up. */
export function startOwnerNotes(context: ChoreContext): Service {
  const { sql, log, config } = context;
  const stopping = new AbortController();
  let prunedAt = -Infinity;

  async function pass(): Promise<number | undefined> {
    if (performance.now() - prunedAt > PRUNE_EVERY_MS) {
      await pruneNews(sql);
      prunedAt = performance.now();
    }
    const [{ busy }] = await sql<[{ busy: boolean }]>`
      select exists (select from signalbox.owner_news where not told)
        or exists (select from signalbox.owner_note where state = 'pending')
        or exists (select from signalbox.delivery where state = 'pending' and late_at < now() and cause is not null) as busy`;
    if (!busy) return undefined;
    const queued = await queueNotes(context);
    const until = performance.now() + POLL_MS;
    while (!stopping.signal.aborted && performance.now() < until) {
      const notes = await claimNotes(context);
      if (notes.length === 0) return queued ? 0 : undefined;
      await Promise.all(notes.map((note) => sendNote(note, context, stopping.signal)));
    }
    return 0;
  }

  const intervalMs = Math.min(POLL_MS, config.deliveries.noteAfter);
  const loop = startLoop({ name: "send notes to owners", intervalMs, log, pass });
  return {
    stop(): Promise<void> {
      stopping.abort();
      return loop.stop();
    },
  };
}
