import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import { selectJobs, type JobQuery } from "../../../engine/store";
import { BUILT_IN_PREFIX } from "../../../model/jobs/built-in";
import type { Harmed, Incident } from "../../findings";
import { readRetried, type AttemptSpan } from "./read-retried";
import { errorHash, readUnrelatedErrors } from "./unrelated-errors";

const FATES = ["failed", "killed", "cancelled"] as const;
type Fate = (typeof FATES)[number];

export interface JobCursor {
  unrelated: string[];
  /** For each fate that may have more: the time and id of the last that was read. */
  after: Partial<Record<Fate, [time: string, id: string]>>;
  /** While there may be more that were being retried. The reads of each fate may miss what ends after `endedSince`. */
  retried?: { span: AttemptSpan; endedSince: string };
}

type Row = Harmed & { rerunId: string | null };

/** A delivery stands for its job, and a built-in task's job cannot be rerun. */
function read(sql: Queryable, query: JobQuery, where: Fragment): Promise<Row[]> {
  const rerunnable = sql`j.delivery_id is null and not starts_with(coalesce(j.first_task, j.task), ${BUILT_IN_PREFIX})`;
  return sql<Row[]>`
    select id, to_json(finished_at) as at, rerun_id as "rerunId",
      case when finished_at is null then 'unfinished' else state end as fate,
      json_build_object('type', case when rule is null then 'task' else 'rule' end, 'name', coalesce(rule, first_task, task)) as subject
    from (${selectJobs(sql, { ...query, where: sql`${rerunnable} and (${where})` })}) j
    order by finished_at, id`;
}

/** Those that the finding or its remedies have named, however they stand now. */
async function readNamed(sql: Queryable, { reach, killed, byRemedy }: Incident): Promise<Row[]> {
  const id = [...(reach.jobs ?? []), ...killed];
  if (id.length === 0) return [];
  const notGivenUp = sql`j.state <> 'cancelled' or ${byRemedy(sql`j.finished_at`, sql`j.stop_by`)}`;
  return [
    ...(await read(sql, { state: "live", id }, sql`true`)),
    ...(await read(sql, { state: FATES, id }, notGivenUp)),
  ];
}

/**
 * A page of those whose fate was still open: they waited for a retry, were being killed, or ran the code that fails. Some
 * have ended by the time that their page is read.
 */
async function readUnfinished(
  sql: Queryable,
  incident: Incident,
  scope: Fragment,
  limit: number,
  from: JobCursor["retried"],
): Promise<{ rows: Row[]; next: JobCursor["retried"] }> {
  const { reach, until } = incident;
  const { ids, span } = await readRetried(sql, incident, limit, from?.span);
  const id = { among: sql`select unnest(${ids}::int8[])` };
  const atRisk = reach.errorHash === undefined ? sql`j.stop = 'kill'` : sql`true`;
  const rows = [
    ...(await read(sql, { state: "live", id }, scope)),
    ...(from
      ? await read(sql, { state: ["failed", "killed"], id, finishedSince: new Date(from.endedSince) }, scope)
      : await read(sql, { state: "running" }, sql`${scope} and ${atRisk}`)),
  ];
  if (!span) return { rows, next: undefined };
  const [{ at }] = await sql<[{ at: Date }]>`select least(now(), ${until}::timestamptz) as at`;
  return { rows, next: { span, endedSince: from?.endedSince ?? at.toISOString() } };
}

/** A job that an operator cancelled by hand was not wanted, so only a remedy's cancel counts. */
export function findHarmedJobs(
  pool: Queryable,
  incident: Incident,
  limit: number,
  from?: JobCursor,
): Promise<{ found: Harmed[]; cursor?: JobCursor }> {
  const { reach, tasks, rules, since, until, byRemedy } = incident;
  return indexedRead(pool, async (sql) => {
    const rows = from ? [] : await readNamed(sql, incident);
    if (tasks.length + rules.length === 0 && !reach.lostOn) return { found: distinct(rows) };

    const lost = reach.lostOn ? sql`or j.outcome = 'lost' and j.node = ${reach.lostOn}` : sql``;
    const scope = sql`(j.task = any (${tasks}::text[]) or j.rule = any (${rules}::text[]) ${lost})`;
    // First, so that one which ends meanwhile is not missed by both reads.
    const hasUnfinished = from ? from.retried : !reach.failsNone;
    const unfinished = hasUnfinished
      ? await readUnfinished(sql, incident, scope, limit, from?.retried)
      : undefined;
    rows.push(...(unfinished?.rows ?? []));
    const unrelated = from?.unrelated ?? (await readUnrelatedErrors(sql, incident, scope));
    const harmed: Record<Fate, Fragment> = {
      failed:
        unrelated.length > 0 ? sql`${errorHash(sql)} || j.task <> all (${unrelated}::text[])` : sql`true`,
      killed: sql`true`,
      cancelled: byRemedy(sql`j.finished_at`, sql`j.stop_by`),
    };
    const after: JobCursor["after"] = {};
    const fates = FATES.filter((fate) => (from ? from.after[fate] : fate !== "failed" || !reach.failsNone));
    for (const state of fates) {
      const window = { finishedSince: since, finishedBefore: until };
      const query = {
        state,
        delivery: false,
        ...window,
        order: "finished",
        after: from?.after[state],
        limit,
      } as const;
      const batch = await read(sql, query, sql`${scope} and ${harmed[state]}`);
      const last = batch[limit - 1];
      if (last?.at) after[state] = [last.at, last.id];
      rows.push(...batch);
    }
    const retried = unfinished?.next;
    const more = retried || Object.keys(after).length > 0;
    return { found: distinct(rows), cursor: more ? { unrelated, after, retried } : undefined };
  });
}

/** Each job once, as it was last read. One whose rerun is among them is stood for by that. */
function distinct(rows: readonly Row[]): Harmed[] {
  const byId = new Map(rows.map((row) => [row.id, row]));
  return [...byId.values()].filter(({ rerunId }) => rerunId === null || !byId.has(rerunId));
}
