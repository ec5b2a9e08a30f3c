import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Redactor } from "../../../model/masking/redactor";
import { inSteps } from "../csv/in-steps";
import { restartDeliveries, startDeliveries } from "../deliveries/start-deliveries";
import { BAD_ROW, type RowValues } from "../model/for-each";
import { deleteReports } from "../reports/store-report";
import type { JudgedRow } from "./judge-rows";
import { rowError } from "./name-row";
import { rowSource } from "./row-sql";

// These run in a transaction that has locked the subscription, and the delivery whose job has run the list.

/** The delivery whose job has run the list. */
export interface Listing {
  id: string;
  jobId: string;
  /** The `rowSource` that the rows were judged for. */
  source: Buffer;
  redactor: Redactor;
}

/** Rows as the table `n`, with the columns that a delivery takes from them. */
function given(
  tx: Queryable,
  rows: readonly (JudgedRow & { id?: string })[],
  { source, redactor }: Listing,
): postgres.Fragment {
  const records = rows.map(({ fault, params, ...row }) =>
    fault ? { ...row, error: rowError(row, fault, redactor) } : { ...row, params },
  );
  return tx`(
    select id, number, "values", params, "to", error,
      case when error is null then ${source}::bytea end as source,
      case when error is null then 'pending' else 'failed' end as state,
      case when error is not null then ${BAD_ROW}::text end as cause,
      case when error is not null then now() end as finished_at
    from json_to_recordset(${JSON.stringify(records)}::text::json)
      as r (id bigint, number integer, "values" json, params jsonb, "to" text, error text)) n`;
}

type Stored = { id: string; state: string };
const pendingIds = (stored: readonly Stored[]): string[] =>
  stored.flatMap(({ id, state }) => (state === "pending" ? id : []));

/** Puts rows on records that there are. A good one loses its job, so that no step of that job serves other params. */
function replaceRows(
  tx: Queryable,
  rows: (JudgedRow & { id: string })[],
  listing: Listing,
): Promise<Stored[]> {
  return tx<Stored[]>`
    update signalbox.delivery d
    set row_values = n."values", row_params = n.params, row_to = n."to", row_source = n.source, listing = false,
        state = n.state, cause = n.cause, error = n.error, finished_at = n.finished_at,
        job_id = case when n.error is not null then d.job_id end
    from ${given(tx, rows, listing)} where d.id = n.id and d.id = any(${rows.map(({ id }) => id)}::bigint[])
    returning d.id, d.state`;
}

/** The occurrence's own record becomes its first row, and each other row gets one like it. */
export async function storeRows(tx: Queryable, rows: readonly JudgedRow[], listing: Listing): Promise<void> {
  const { id } = listing;
  const [first, ...others] = rows;
  await tx`
    update signalbox.subscription set listed_rows = ${rows.length}::integer
    where id = (select subscription_id from signalbox.delivery where id = ${id}::bigint)`;
  if (!first) {
    await tx`
      update signalbox.delivery
      set state = 'skipped', cause = 'list-empty', error = 'The list had no rows, so nothing was sent', finished_at = now()
      where id = ${id}::bigint`;
    return;
  }
  // It may have been a plain delivery, before its subscription had a list.
  await deleteReports(tx, [id]);
  await tx`
    update signalbox.delivery set message_id = default, sent_to = null, accepted = null, refused = null
    where id = ${id}::bigint`;
  await startDeliveries(tx, pendingIds(await replaceRows(tx, [{ ...first, id }], listing)));
  for (const batch of inSteps(others)) {
    const stored = await tx<Stored[]>`
      insert into signalbox.delivery (
        subscription_id, name, due_at, moved_from, late_at, origin, in_turn, reruns, rerun_at, bulk_id, created_at,
        row_number, row_values, row_params, row_to, row_source, state, cause, error, finished_at, job_id)
      select o.subscription_id, o.name, o.due_at, o.moved_from, o.late_at, o.origin, o.in_turn, o.reruns, o.rerun_at, o.bulk_id, o.created_at,
        n.number, n."values", n.params, n."to", n.source, n.state, n.cause, n.error, n.finished_at,
        case when n.error is not null then ${listing.jobId}::bigint end
      from signalbox.delivery o, ${given(tx, batch, listing)} where o.id = ${id}::bigint order by n.number
      returning id, state`;
    await startDeliveries(tx, pendingIds(stored));
  }
}

/** Sends those of the rows that wait for this job which can go as they are. Returns their ids. */
export async function sendSoundRows(tx: Queryable, jobId: string): Promise<string[]> {
  const sound = await tx<Stored[]>`
    update signalbox.delivery d set listing = false, job_id = null from signalbox.subscription s
    where d.listing and d.state = 'pending' and d.job_id = ${jobId}::bigint
      and s.id = d.subscription_id and d.row_source = ${rowSource(tx)}
    returning d.id, d.state`;
  for (const ids of inSteps(pendingIds(sound))) await restartDeliveries(tx, ids);
  return pendingIds(sound);
}

const GONE =
  "is not in the list any more, or cannot be told from its other rows. Nothing was sent, since it might be another's report";

/** Brings the rows that wait for this job up to date from their matches. No record is added, and no other is touched. */
export async function renewRows(
  tx: Queryable,
  matches: Map<string, JudgedRow>,
  listing: Listing,
): Promise<number> {
  const waiting = await tx<{ id: string; number: number; values: RowValues; sound: boolean }[]>`
    select id, row_number as number, row_values as "values", (row_source = ${listing.source}::bytea) is true as sound
    from signalbox.delivery where listing and state = 'pending' and job_id = ${listing.jobId}::bigint order by row_number`;
  const renewed = waiting.flatMap(({ id, number }) => {
    const row = matches.get(id);
    return row ? { ...row, id, number } : [];
  });
  for (const batch of inSteps(renewed))
    await restartDeliveries(tx, pendingIds(await replaceRows(tx, batch, listing)));

  const gone = waiting.filter(({ id, sound }) => !sound && !matches.has(id));
  for (const batch of inSteps(gone)) {
    const errors = batch.map((row) => rowError(row, GONE, listing.redactor));
    await tx`
      update signalbox.delivery d set listing = false, state = 'failed', cause = 'row-gone', error = g.error, finished_at = now()
      from unnest(${batch.map(({ id }) => id)}::bigint[], ${errors}::text[]) as g (id, error) where d.id = g.id`;
  }
  await sendSoundRows(tx, listing.jobId);
  return waiting.length;
}
