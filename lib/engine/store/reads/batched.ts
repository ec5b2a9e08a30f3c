import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { allOf } from "../../../../db/fragments";
import { conditionsOn, kindConditions, timeOf, valuesOf } from "./conditions";
import { fieldsFrom } from "./job-fields";
import type { JobFilter } from "./job-filter";

// Jobs that are stored many to a row. In each subquery `part` is a claim or a run, `batch` its batch, and `job` one of
// its jobs. Each condition is put to the part first, so that most batches are never opened.

/** The length of a run's `tick`. */
export const TICK_MS = 100;
export const TICK = `interval '${TICK_MS} ms'`;

const OF_BATCH = {
  id: "job.id",
  task: "part.task",
  queue: "part.queue",
  rule: "part.rule",
  priority: "batch.priority",
  name: "batch.name",
  depth: "batch.depth",
  createdAt: "job.created_at",
  runAt: "job.run_at",
  tags: "job.tags",
  payload: "signalbox.batch_payload(batch.payloads, job.own_offset, job.next_offset)",
};
const OF_CLAIM = fieldsFrom({
  ...OF_BATCH,
  state: "'prefetched'::text",
  nodeId: "part.node_id",
  claim: "part.claim",
  claimedAt: "part.claimed_at",
});
const OF_RUN = fieldsFrom({
  ...OF_BATCH,
  state: "'completed'::text",
  outcome: "'completed'::text",
  attempts: "1",
  node: "part.node",
  release: "part.release",
  worker: "part.worker",
  startedAt: "part.tick + job.started * interval '1 microsecond'",
  finishedAt: "part.tick + job.finished * interval '1 microsecond'",
  result: "job.result",
});

/** `offset 0` keeps this a lookup for each part, whatever the statistics say. */
const BATCH = `lateral (
  select * from signalbox.job_batch b where b.id = part.batch_id and b.claimed_at = part.claimed_at offset 0) as batch`;

/** The conditions on ids: of a part, of a run's block, and of a job. */
function idConditions(sql: Queryable, { id, idRanges }: JobFilter): { part: Fragment; block: Fragment }[] {
  const within = (ranges: Fragment): { part: Fragment; block: Fragment } => ({
    part: sql`int8range(part.first_id, part.last_id, '[]') && (select ${ranges}) and job.id <@ (select ${ranges})`,
    block: sql`part.block = any (array(
      select distinct generate_series(signalbox.id_block(lower(ids)), signalbox.id_block(upper(ids) - 1))
      from unnest(${ranges}) as ids))`,
  });
  const conditions = idRanges ? [within(sql`${idRanges}::text::int8multirange`)] : [];
  if (id === undefined) return conditions;
  const { one, many } = valuesOf(sql, "int8", id);
  // No range can end with the greatest bigint, and no job has that id.
  if (!one)
    return [
      ...conditions,
      within(sql`(select range_agg(int8range(id, id, '[]')) from unnest(${many}) as id where id < 9e18)`),
    ];
  const part = sql`part.first_id <= ${one} and part.last_id >= ${one} and job.id = ${one}`;
  return [...conditions, { part, block: sql`part.block = signalbox.id_block(${one})` }];
}

/**
 * A subquery of the claimed jobs that are in batches, and that meet a filter but for its `where`. Beside their fields it
 * has each one's `batch_id`, `place` and `trace`. `batch_id > 0` offers an index: where scans of tables are switched off, the
 * penalty for one would make every plan for the statement around it look as good as the best. `claims` is where to look, if not in
 * the whole table.
 */
export function selectInClaims(
  sql: Queryable,
  filter: JobFilter,
  claims: Fragment = sql`signalbox.job_claim`,
): Fragment {
  const byNode = conditionsOn(sql, "part").equals("node_id", "int8", filter.nodeId);
  const byId = idConditions(sql, filter).map(({ part }) => part);
  return sql`
    select ${sql.unsafe(OF_CLAIM)}, part.batch_id, job.place::integer, job.trace
    from ${claims} part, ${sql.unsafe(BATCH)},
      unnest(batch.ids, batch.created_at, batch.run_at, batch.tags, batch.traces, batch.offsets, batch.offsets[2:])
        with ordinality as job (id, created_at, run_at, tags, trace, own_offset, next_offset, place)
    where part.batch_id > 0 and part.open @> job.place::integer and ${allOf(sql, [byNode, ...byId, ...kindConditions(sql, "part", filter)])}`;
}

/** What a filter, but for its ids, asks of a run. */
function runConditions(sql: Queryable, filter: JobFilter): (Fragment | false)[] {
  const { compares } = conditionsOn(sql, "part");
  const { finishedSince: since, finishedBefore: before } = filter;
  return [
    ...kindConditions(sql, "part", filter),
    since !== undefined && compares("tick >", sql`${timeOf(sql, since)} - ${sql.unsafe(TICK)}`),
    compares("tick <", before),
  ];
}

/**
 * A subquery of the runs that may meet a filter without ids, in order: an array, `runs`, for each block or tick. Both
 * oddities make it yield its first rows before it has read the rest. An ordered aggregate cannot be hashed, and a
 * limit that is not known yet has the planner keep the plans that start soon.
 */
export function groupRuns(
  sql: Queryable,
  filter: JobFilter,
  { column, direction }: { column: "block" | "tick"; direction: "asc" | "desc" },
  where: Fragment,
): Fragment {
  const key = sql.unsafe(`${column} ${direction}`);
  return sql`
    select array_agg(row(part.*)::signalbox.job_run order by ${key}) as runs
    from signalbox.job_run part where ${allOf(sql, [...runConditions(sql, filter), where])}
    group by ${sql(column)} order by ${key} limit (select null::int8)`;
}

/**
 * The same as `selectInClaims` for completed jobs, with the `batch_id` and `first_place` of each one's run, and its
 * `position` there. `runs` is where to look, if not in the whole table.
 */
export function selectInRuns(
  sql: Queryable,
  filter: JobFilter,
  runs: Fragment = sql`signalbox.job_run`,
): Fragment {
  const { hidden } = conditionsOn(sql, "part");
  const { finishedSince: since, finishedBefore: before } = filter;
  const byId = idConditions(sql, filter).flatMap(({ part, block }) => [part, block]);
  const others = runConditions(sql, filter);
  const finishedAt = sql`part.tick + job.finished * interval '1 microsecond'`;
  const slice = (array: string, shift = 0): string =>
    `batch.${array}[part.first_place + ${shift}:part.first_place + cardinality(part.finished) - 1 + ${shift}]`;
  const slices = [
    ...["ids", "created_at", "run_at", "tags", "offsets"].map((array) => slice(array)),
    slice("offsets", 1),
  ];
  return sql`
    select ${sql.unsafe(OF_RUN)}, part.batch_id, part.first_place, job.position::integer
    from ${runs} part, ${sql.unsafe(BATCH)},
      unnest(${sql.unsafe(slices.join(", "))}, part.started, part.finished, part.results)
        with ordinality as job (id, created_at, run_at, tags, own_offset, next_offset, started, finished, result, position)
    where job.finished is not null and ${allOf(sql, [
      ...(byId.length > 0 ? [...byId, hidden(others)] : others),
      since !== undefined && sql`${finishedAt} >= ${timeOf(sql, since)}`,
      before !== undefined && sql`${finishedAt} < ${timeOf(sql, before)}`,
    ])}`;
}
