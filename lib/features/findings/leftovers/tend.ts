import { and, asc, eq, gt, notExists, sql as raw } from "drizzle-orm";
import type { Sql } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { orm } from "../../../../db/orm";
import { leftover, finding as table } from "../../../../db/schema/findings";
import { loadParts, type Feature } from "../../../runtime/feature";
import { selectFindings, type StoredFinding } from "../stored-finding";
import { gather, isGathering } from "./gather";
import { holdsOf, readHolds } from "./holds";
import type { LeftoverPart } from "./part";

const FINDINGS_A_TURN = 20;
const ROWS_A_TURN = 5000;

/** Where the last turn stopped: after this finding, or within the next one, after these rows. */
export interface TendPlace {
  findingId: string;
  after: Record<string, string>;
}

/** Puts in place of some rows what has become of them. */
async function compact(
  sql: Sql,
  part: LeftoverPart,
  findingId: string,
  after: string,
): Promise<{ read: number; changed: number; last: string }> {
  const own = sql`finding_id = ${findingId}::int8 and target = ${part.target}::text`;
  const [result] = await indexedRead(
    sql,
    (tx) => tx<[{ read: number; changed: number; last: string }]>`
    with given as materialized (
      select * from signalbox.leftover where ${own} and id > ${after}::int8 order by id limit ${ROWS_A_TURN}::int),
    followed as materialized (${part.follow(tx)}),
    gone as (
      delete from signalbox.leftover
      where ${own} and id = any (array(select id from given except select id from followed)) returning 1),
    moved as (
      insert into signalbox.leftover (finding_id, target, id, at, under_way)
      select finding_id, ${part.target}::text, id, coalesce(at, now() - interval '1 minute'), state is null from followed
      where ((id, state is null) in (select id, under_way from given)) is not true
      on conflict (finding_id, target, id) do update set at = excluded.at, under_way = excluded.under_way returning 1)
    select count(*)::int as read, max(id) as last, ((select count(*) from gone) + (select count(*) from moved))::int as changed
    from given`,
  );
  return result;
}

async function gatherMore(sql: Sql, parts: readonly LeftoverPart[], finding: StoredFinding): Promise<void> {
  const gathered = await gather(sql, parts, finding, finding.closedAt ?? finding.seenAt);
  await orm(sql).update(table).set({ gathered }).where(eq(table.id, finding.id));
}

/**
 * One bounded turn of the upkeep of closed findings: it finishes gathering, drops the rows that have been seen to, and
 * marks the findings that have nothing left. No count waits for it. `busy` asks for the next turn to come soon.
 */
export async function tendLeftovers(
  sql: Sql,
  features: readonly Feature[],
  from: TendPlace = { findingId: "0", after: {} },
): Promise<{ place?: TendPlace; busy: boolean }> {
  const where = and(raw`${table.unsettled}`, gt(table.id, from.findingId));
  const findings = await selectFindings(sql, where, [asc(table.id)], FINDINGS_A_TURN);
  if (findings.length === 0) return { busy: false };
  const [parts, holds] = await Promise.all([loadParts(features, "leftovers"), readHolds(sql, features)]);

  let [place, read, busy] = [from, 0, false];
  for (const finding of findings) {
    if (read >= ROWS_A_TURN) return { place, busy };
    if (isGathering(finding)) {
      await gatherMore(sql, parts, finding);
      return { place, busy: true };
    }
    const after = { ...place.after };
    let more = false;
    for (const part of parts) {
      const batch = await compact(sql, part, finding.id, after[part.target] ?? "0");
      if (batch.read > 0) after[part.target] = batch.last;
      [read, busy, more] = [read + batch.read, busy || batch.changed > 0, more || batch.read === ROWS_A_TURN];
    }
    if (more) return { place: { ...place, after }, busy };
    place = { findingId: finding.id, after: {} };
    if (holdsOf(finding, holds).length > 0) continue;
    const rows = orm(sql).select().from(leftover).where(eq(leftover.findingId, finding.id));
    await orm(sql)
      .update(table)
      .set({ unsettled: false })
      .where(and(eq(table.id, finding.id), notExists(rows)));
  }
  return { place: findings.length === FINDINGS_A_TURN ? place : undefined, busy };
}

/** Deletes the findings that closed too long ago, with what is kept for them. */
export async function expireFindings(sql: Sql, keepMs: number): Promise<void> {
  const before = sql`now() - ${keepMs}::float8 * interval '1 ms'`;
  await sql`
    with expired as (delete from signalbox.finding where closed_at < ${before} returning id)
    delete from signalbox.leftover where finding_id = any (array(select id from expired))`;
  await sql`delete from signalbox.dismissed_job where at < ${before}`;
}
