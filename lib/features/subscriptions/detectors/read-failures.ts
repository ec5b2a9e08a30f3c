import { and, gt, like, sql as raw } from "drizzle-orm";
import { orm } from "../../../../db/orm";
import { findingMute } from "../../../../db/schema/findings";
import { limitKey } from "../../../destinations/limit-key";
import type { Pass } from "../../findings";
import { BEFORE_VALUES } from "../for-each/name-row";
import { OF_ENGINE, OF_LIST, OF_TASK } from "../model/causes";
import type { SharedError } from "./delivery-errors";

const CAP = 5000;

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
      select d.*, s.*, -- Each bad row has an error of its own, and all are mended in one place.
        signalbox.error_pattern(case when d.is_row and cause = any (${OF_LIST}::text[]) then cause else error end) collate "C" as pattern
      from (select id, cause, subscription_id, due_at, finished_at, row_to, row_values is not null as is_row,
              left(split_part(coalesce(error, cause), ${BEFORE_VALUES}::text, 1), 300) collate "C" as error
            from signalbox.delivery
            where state = 'failed' and not dismissed and cause <> 'cancelled'
              and finished_at > now() - ${thresholds.deliveryWindow}::float8 * interval '1 ms'
            order by finished_at desc limit ${CAP}::int) d,
        lateral (select name, case when d.cause = any (${OF_TASK}::text[]) then task
                     when d.cause = any (${OF_LIST}::text[]) then for_each ->> 'task' end collate "C" as task,
                   case when d.cause <> all (${[...OF_TASK, ...OF_LIST, ...OF_ENGINE]}::text[])
                     then ${limitKey(sql, sql`d.row_to`)} end collate "C" as destination
                 from signalbox.subscription where id = d.subscription_id and (for_each is not null or not d.is_row) offset 0) s)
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
