import type postgres from "postgres";
import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { analystOf } from "../../../db/scope";
import { runningBelow } from "../../engine/store";
import { SignalboxError } from "../../model/errors";
import { validate } from "../../model/validate";
import { idSetOf } from "../plans/id-set";
import { confirmedRows, writePlan, type Intent, type Rows } from "../plans/plan";
import type { Call } from "../route";
import type { BulkPreview, BulkRequest } from "./model/api";
import { loadTargets, type BulkTarget } from "./target";

/** `parents` are those whose work items the preview has counted. */
const PARTS = ["rows", "parents"] as const;
export type BulkRows = Rows<(typeof PARTS)[number]>;

/** A feature may choose the rows itself, however many. Its `filter` then only labels the action's record. */
export type OwnRequest = BulkRequest & { ids?: string[] };

export function matching(sql: Queryable, targets: BulkTarget[], request: OwnRequest): postgres.Fragment {
  const { action, ids } = request;
  const target = targets.find(({ name }) => name === request.target);
  if (!target) throw new SignalboxError("invalid", `target: there are no ${request.target} here`);
  if (analystOf(sql) && !target.analysts)
    throw new SignalboxError("forbidden", `An analyst cannot act on ${request.target}.`);
  if (!target.actions.includes(action)) {
    const offered = target.actions.join(" or ");
    throw new SignalboxError("invalid", `action: expected ${offered} for ${request.target}, not ${action}`);
  }
  const { filter, options } = validate(z.object({ filter: target.filter, options: target.options }), {
    filter: ids ? {} : request.filter,
    options: request.options ?? {},
  });
  return target.matching(sql, { action, filter: ids ? { ids } : filter, options });
}

/** Rows that are named by id are read by index, and without JIT, which would take several times as long as the read. */
export function whileMatching<T>(
  sql: Queryable,
  { ids, filter }: OwnRequest,
  read: (sql: Queryable) => Promise<T>,
): Promise<T> {
  return (ids ?? filter.ids) ? indexedRead(sql, read) : read(sql);
}

/** A remedy's times and ids move between its preview and its action. The plan's rows hold them still. */
export function planKeyOf({ target, action, filter, options = {} }: BulkRequest): Intent {
  return { target, action, options, filter: { ...filter, from: undefined, to: undefined, ids: undefined } };
}

type Caller = Pick<Call, "features"> & { sql: Queryable };
type Planned = Pick<BulkPreview, "fitting" | "skips" | "workItems"> & { withSteps: number; rows: BulkRows };

async function readPlanned(sql: Queryable, targets: BulkTarget[], request: OwnRequest): Promise<Planned> {
  const [fitting, parents] = [sql`select id from matched where unfit is null`, sql`select id from parents`];
  const hasSteps = targets.find(({ name }) => name === request.target)?.hasSteps?.(sql, sql`fits.id`);
  const [planned] = await sql<[Planned]>`
    with matched as materialized (${matching(sql, targets, request)}),
    parents as materialized (${fitting} and parent)
    select (select count(*)::int from (${fitting}) fits) as fitting,
      (select count(*)::int from (${fitting}) fits where ${hasSteps ?? false}) as "withSteps",
      (select coalesce(json_agg(skip order by count desc, reason), '[]')
       from (select unfit as reason, count(*) from matched where unfit is not null group by 1) skip) as skips,
      case when exists (${parents}) then (
        select count(*)::int from (${runningBelow(sql, parents)} except ${fitting}) items) else 0 end as "workItems",
      json_build_object('rows', ${idSetOf(sql, fitting)}, 'parents', ${idSetOf(sql, parents)}) as rows`;
  return planned;
}

export async function planBulk({ sql, features }: Caller, request: OwnRequest): Promise<Planned> {
  const targets = await loadTargets(features);
  return whileMatching(sql, request, (tx) => readPlanned(tx, targets, request));
}

export async function previewBulk(call: Caller, request: BulkRequest): Promise<BulkPreview> {
  const { rows, withSteps, ...counts } = await planBulk(call, request);
  const skipped = counts.skips.reduce((sum, { count }) => sum + count, 0);
  const [total, plan] = [counts.fitting + skipped, writePlan([planKeyOf(request), rows])];
  return {
    id: null,
    dryRun: true,
    state: "done",
    total,
    ...counts,
    ...(withSteps > 0 && { withSteps }),
    done: 0,
    skipped,
    plan,
  };
}

export function confirmedForBulk(plan: string | undefined, intent: Intent): BulkRows | undefined {
  return confirmedRows(plan, intent, PARTS);
}
