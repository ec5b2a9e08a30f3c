import { transaction, type Queryable } from "../../../../db/connection";
import { notify } from "../../../../db/notifications";
import { messageOf } from "../../../model/errors";
import type { JobContext } from "../../../model/jobs/task";
import { isContinuation } from "../../../model/jobs/turn";
import { readRedactor } from "../../../server/redaction/read-redactor";
import { readTraits, type TaskTraits } from "../../reports";
import { isPaused } from "../deliveries/pause-deliveries";
import { jobFits } from "../reports/store-report";
import { joinsOfDelivery, stopFor, type Obstacle } from "../sending/check-delivery";
import { judgeRows, type JudgedList, type RowSettings } from "./judge-rows";
import { matchRows, type RecordedRow } from "./match-rows";
import { readList } from "./read-list";
import { rowSource } from "./row-sql";
import { renewRows, sendSoundRows, storeRows, type Listing } from "./store-rows";

type Settings = Omit<RowSettings, keyof TaskTraits> & { source: Buffer };

/** Undefined if the subscription has lost its list, or has gone. */
async function readSettings(sql: Queryable, id: string): Promise<Settings | undefined> {
  const [settings] = await sql<Settings[]>`
    select s.task, s.params::text, s.for_each as "forEach", s.destination,
      num_nonnulls(s.secret, s.secret_env) > 0 as signed, ${rowSource(sql)} as source
    from signalbox.delivery d join signalbox.subscription s on s.id = d.subscription_id
    where d.id = ${id}::bigint and s.for_each is not null`;
  return settings;
}

/** Keeps out edits, pauses and other attempts until the transaction ends. Returns what has come in the way before that. */
async function lockListing(
  tx: Queryable,
  id: string,
  jobId: string,
  source?: Buffer,
): Promise<Obstacle | null> {
  await tx`
    select from signalbox.subscription
    where id = (select subscription_id from signalbox.delivery where id = ${id}::bigint) for no key update`;
  const own = await tx`
    select from signalbox.delivery
    where id = ${id}::bigint and job_id = ${jobId}::bigint and state = 'pending' and listing for no key update`;
  if (own.length === 0) return "ended";
  if (!source) return null;
  const [{ obstacle }] = await tx<[{ obstacle: Obstacle | null }]>`
    select case
      when j.id is null then 'ended'
      when ${isPaused(tx)} then 'paused'
      when (${jobFits(tx)} and ${rowSource(tx)} = ${source}::bytea) is not true then 'outdated' end as obstacle
    from signalbox.delivery d ${joinsOfDelivery(tx)} where d.id = ${id}::bigint`;
  return obstacle;
}

function readRecorded(sql: Queryable, { id, source }: Listing): Promise<RecordedRow[]> {
  return sql<RecordedRow[]>`
    select d.id, d.row_values as "values", d.state = 'delivered' as delivered, (d.row_source = ${source}::bytea) is true as sound
    from signalbox.delivery o join signalbox.delivery d using (subscription_id, due_at)
    where o.id = ${id}::bigint and d.row_values is not null order by d.row_number`;
}

/** One transaction stores every row with its job, or none. A later attempt then finds that the delivery has moved on. */
async function settle(list: JudgedList, listing: Listing, isRow: boolean, ctx: JobContext): Promise<object> {
  // Before the transaction, which must not stand idle for as long as this may take.
  const matches = isRow && matchRows(await readRecorded(ctx.sql, listing), list);
  for (;;) {
    const outcome = await transaction(ctx.sql, async (tx) => {
      const obstacle = await lockListing(tx, listing.id, listing.jobId, listing.source);
      if (obstacle) return obstacle;
      await notify(tx, "schedules");
      await notify(tx, "changes");
      if (matches) return { rows: list.rows.length, lookedUp: await renewRows(tx, matches, listing) };
      await storeRows(tx, list.rows, listing);
      return { rows: list.rows.length, bad: list.rows.filter(({ fault }) => fault).length };
    });
    const result = typeof outcome === "string" ? await stopFor(outcome, listing.id, ctx) : outcome;
    if (result) return result;
  }
}

/** A list that cannot be had holds back no row that could go without it. Returns whether the job's own was one. */
function goWithoutList(id: string, { sql, job }: JobContext): Promise<boolean> {
  return transaction(
    sql,
    async (tx) => !(await lockListing(tx, id, job.id)) && (await sendSoundRows(tx, job.id)).includes(id),
  );
}

/**
 * The job of a delivery that needs its subscription's list. For an occurrence it makes the rows' deliveries, and for rows
 * that have been rerun it looks them up again.
 */
export async function runList(
  id: string,
  isRow: boolean,
  ctx: JobContext,
  run: () => unknown,
): Promise<unknown> {
  const { sql, job } = ctx;
  let list: JudgedList;
  let settings: Settings | undefined;
  try {
    const result = await run();
    if (isContinuation(result)) return result;
    const read = await readList(result);
    settings = await readSettings(sql, id);
    if (!settings) return await stopFor("outdated", id, ctx);
    list = await judgeRows(read, { ...settings, ...(await readTraits(sql, settings.task)) });
  } catch (error) {
    if (!isRow || !(error instanceof Error) || ctx.signal.aborted || !(await goWithoutList(id, ctx)))
      throw error;
    return { lookedUp: 0, reason: `The list failed, so its rows go as they were: ${messageOf(error)}` };
  }
  return settle(
    list,
    { id, jobId: job.id, source: settings.source, redactor: await readRedactor(sql) },
    isRow,
    ctx,
  );
}
