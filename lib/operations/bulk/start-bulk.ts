import type postgres from "postgres";
import { z } from "zod";
import type { Queryable } from "../../../db/connection";
import type { Bulk, BulkPreview, BulkRequest } from "../../model/api/bulk";
import { SignalboxError } from "../../model/errors";
import { validate } from "../../model/validate";
import { getBulk } from "./read-bulk";
import { bulkTargets } from "./targets";

const BATCH_SIZE = 500;

function matching(sql: Queryable, request: BulkRequest): postgres.Fragment {
  const { action } = request;
  const target = bulkTargets[request.target];
  if (!target.actions.includes(action)) {
    const offered = target.actions.join(" or ");
    throw new SignalboxError("invalid", `action: expected ${offered} for ${request.target}, not ${action}`);
  }
  const { filter, options } = validate(z.object({ filter: target.filter, options: target.options }), {
    filter: request.filter,
    options: request.options ?? {},
  });
  return target.matching(sql, { action, filter, options });
}

export async function previewBulk(sql: Queryable, request: BulkRequest): Promise<BulkPreview> {
  const [{ total, fitting }] = await sql<[{ total: number; fitting: number }]>`
    select count(*)::int as total, (count(*) filter (where fits))::int as fitting
    from (${matching(sql, request)}) matched`;
  return { id: null, dryRun: true, state: "done", total, fitting, done: 0, skipped: total - fitting };
}

/** Stores the ids that match now, in batches for the runner. Rows that match later are left alone. */
export async function startBulk(
  tx: postgres.TransactionSql,
  request: BulkRequest,
  actor: string,
): Promise<Bulk> {
  const matched = matching(tx, request);
  const [{ id }] = await tx<[{ id: string }]>`
    insert into signalbox.bulk (target, action, filter, options, per_second, actor)
    values (${request.target}, ${request.action}, ${JSON.stringify(request.filter)}::text::json,
            ${JSON.stringify(request.options ?? {})}::text::json, ${request.perSecond ?? null}, ${actor})
    returning id`;
  await tx`
    with matched as materialized (${matched}),
    batches as (
      insert into signalbox.bulk_batch (bulk_id, number, ids)
      select ${id}::int8, number, array_agg(id order by id)
      from (select id, (row_number() over (order by id) - 1) / ${BATCH_SIZE}::int as number
            from matched where fits) numbered
      group by number)
    update signalbox.bulk
    set total = counted.total, skipped = counted.total - fitting,
        state = case when fitting = 0 then 'done' else 'running' end,
        finished_at = case when fitting = 0 then now() end
    from (select count(*) as total, count(*) filter (where fits) as fitting from matched) counted
    where id = ${id}`;
  return getBulk(tx, id);
}

/** Waits for the batch under way, so the figures in the reply are final. False if it had already ended. */
export async function stopBulk(tx: postgres.TransactionSql, id: string): Promise<boolean> {
  const { count } = await tx`
    update signalbox.bulk set state = 'stopped', finished_at = now() where id = ${id} and state = 'running'`;
  await tx`delete from signalbox.bulk_batch where bulk_id = ${id}`;
  return count > 0;
}
