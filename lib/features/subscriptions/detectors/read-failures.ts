import { and, gt, like, sql as raw } from "drizzle-orm";
import { orm } from "../../../../db/orm";
import { findingMute } from "../../../../db/schema/findings";
import { limitKey } from "../../../destinations/limit-key";
import type { Pass } from "../../findings";
import type { SharedError } from "./delivery-errors";

const CAP = 5000;

/** The causes that a delivery's task answers for. Its destination answers for all others but `OF_NEITHER`. */
const OF_TASK = ["render-failed", "render-timeout", "bad-report", "report-too-large"];
const OF_NEITHER = ["killed", "node-lost"];

/** The failed deliveries that have one cause, one task or destination at fault and, but for its numbers and ids, one error. */
export interface Failures extends SharedError {
  cause: string;
  /** At most one of these two is at fault. `destination` is a webhook's host, or else a type: the rest of a URL may be a secret. */
  task: string | null;
  destination: string | null;
  /** Eight hex digits that stand for the error. */
  errorHash: string;
  ids: string[];
  subscriptionIds: string[];
  firstDueAt: Date;
  lastFailedAt: Date;
  latestId: string;
}

/** The commonest first. One that an operator cancelled was not wanted, and one whose subscription has gone cannot be rerun. */
export async function readFailures({ sql, thresholds }: Pass): Promise<{ all: Failures[]; capped: boolean }> {
  const all = await sql<Failures[]>`
    with failed as (
      select d.*, s.*, signalbox.error_pattern(error) collate "C" as pattern
      from (select id, cause, subscription_id, due_at, finished_at, left(coalesce(error, cause), 300) collate "C" as error
            from signalbox.delivery
            where state = 'failed' and not dismissed and cause <> 'cancelled'
              and finished_at > now() - ${thresholds.deliveryWindow}::float8 * interval '1 ms'
            order by finished_at desc limit ${CAP}::int) d,
        lateral (select name, case when d.cause = any (${OF_TASK}::text[]) then task end collate "C" as task,
                   case when d.cause <> all (${[...OF_TASK, ...OF_NEITHER]}::text[])
                     then ${limitKey(sql)} end collate "C" as destination
                 from signalbox.subscription where id = d.subscription_id offset 0) s)
    select g.*, name, error
    from (
      select cause, task, destination, left(md5(pattern), 8) as "errorHash",
        json_agg(id::text) as ids, json_agg(distinct subscription_id::text) as "subscriptionIds",
        count(distinct subscription_id)::int as subscriptions, min(error) = max(error) as alike,
        min(due_at) as "firstDueAt", max(finished_at) as "lastFailedAt", max(id) as "latestId"
      from failed group by cause, task, destination, pattern) g
    join failed on failed.id = g."latestId" order by json_array_length(ids) desc, "latestId"`;
  return { all, capped: all.reduce((sum, { ids }) => sum + ids.length, 0) === CAP };
}

/** The causes of this kind that are muted, whether or not they have a finding now. */
export async function readMutedCauses({ sql }: Pass): Promise<Set<string>> {
  const muted = and(gt(findingMute.until, raw`now()`), like(findingMute.cause, "failed-deliveries:%"));
  const rows = await orm(sql).select({ cause: findingMute.cause }).from(findingMute).where(muted);
  return new Set(rows.map(({ cause }) => cause));
}
