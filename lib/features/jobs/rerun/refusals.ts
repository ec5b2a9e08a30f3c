import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import { sequence } from "../../../../db/fragments";
import { keyHolder } from "../../../engine/store";
import type { Refusal, Reruns } from "./part";

const OWN_REFUSALS: Record<string, Omit<Refusal, "message">> = {
  live: { label: "Not finished" },
  rerun: { label: "Already rerun", underWay: true },
  "key-in-use": { label: "Key in use" },
  "with-parent": { label: "Child jobs whose parent is rerun too" },
};

function allRefusals(parts: readonly Reruns[]): [code: string, Omit<Refusal, "message">][] {
  const byCode = [OWN_REFUSALS, ...parts.map((part) => part.refusals?.byCode ?? {})];
  return byCode.flatMap((each) => Object.entries(each));
}

/** An expression: the code of why the job `j` cannot be rerun now, or null. That it has been rerun before is not asked. */
export function refusalCode(sql: Queryable, parts: readonly Reruns[]): Fragment {
  const ofFeatures = parts.flatMap(({ refusals }) => (refusals ? sql`${refusals.codeOf(sql)},` : []));
  return sql`coalesce(
    case when j.finished_at is null then 'live' end, ${sequence(sql, ofFeatures)}
    case when j.key is not null and ${keyHolder(sql)} is not null then 'key-in-use' end)`;
}

export function refusalLabel(sql: Queryable, parts: readonly Reruns[], code: Fragment): Fragment {
  const cases = allRefusals(parts).map(([each, { label }]) => sql`when ${each}::text then ${label}::text`);
  return sql`case ${code} ${cases} end`;
}

/**
 * The ids of a query of jobs, each with the reason, as `unfit`, why a rerun of them all would skip it. A job that has
 * been rerun is stood for by its rerun, which may match in its own right. Of those that share a key, the oldest runs.
 * A parent's rerun takes every target and reruns its failed children, so those are not rerun beside it.
 */
export function withRefusals(sql: Queryable, parts: readonly Reruns[], jobs: Fragment): Fragment {
  const underWay = allRefusals(parts).flatMap(([code, refusal]) => (refusal.underWay ? code : []));
  const amongAll = sql`case
    when code is not null then code
    when (parent_id in (select id from judged where code is null or code = any (${underWay}::text[]))) is true then 'with-parent'
    when key is null then null
    when (id in (select min(id) from judged where key is not null and code is null group by task, key)) is not true
      then 'key-in-use' end`;
  return sql`
    with judged as materialized (
      select id, task, key, parent_id, case when rerun_id is not null then 'rerun' else ${refusalCode(sql, parts)} end as code
      from (${jobs}) j)
    select id, ${refusalLabel(sql, parts, amongAll)} as unfit from judged`;
}
