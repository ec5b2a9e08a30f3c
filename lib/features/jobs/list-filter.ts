import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import type { ListFilter } from "../../engine/store";
import { NUMBER_MARK, STEP_NUMBER } from "../../model/jobs/step-pattern";
import { splitTag } from "../../model/jobs/tags";
import { FINISHED_STATES, type JobState } from "../../model/states";
import { idSchema } from "../../model/validate";
import { redactedText, searchable } from "../../server/redaction/searchable";
import { searchCondition } from "../../server/search/search-condition";
import type { JobFilter } from "./model/jobs";
import { soughtWords, tagLine } from "./search/words";

const ON_A_NODE: readonly JobState[] = ["prefetched", "running", ...FINISHED_STATES];
const ERROR_PREVIEW = 200;

/** What lists show of an error, and what tells failure groups apart. Never empty, which would mean "no filter". */
export function errorPreview(sql: Queryable): Fragment {
  const text = sql`left(coalesce(nullif(error ->> 'message', ''), error ->> 'name'), ${ERROR_PREVIEW}::int)`;
  // Redacted here already, so that the filter `error` matches what is shown.
  return sql`left(${redactedText(sql, text)}, ${ERROR_PREVIEW}::int)`;
}

/** The step that the error names, as `stepPattern` has it. */
export function failedStepPattern(sql: Queryable): Fragment {
  return sql`regexp_replace(error ->> 'step', ${STEP_NUMBER}::text, ${NUMBER_MARK}::text, 'g')`;
}

/** The id that `q` could be. */
export function searchedId(q: string | undefined): string | undefined {
  return idSchema.safeParse(q?.trim().replace(/^#/, "")).data;
}

function jobSearch(sql: Queryable, q: string): Fragment {
  const [id, task] = [searchedId(q), sql`coalesce(first_task, task)`];
  const holds = searchCondition(sql, q, {
    open: [sql`name`, task, sql`key`, sql`error ->> 'name'`],
    message: sql`error ->> 'message'`,
    data: sql`payload::text`,
    raw: [sql`payload`, task, sql`name`, sql`key`, sql`error`],
  });
  return id ? sql`id = ${id}::int8 or ${holds}` : holds;
}

/** A tag that is shown redacted matches nothing. */
function hasTag(sql: Queryable, [name, value]: [string, string]): Fragment {
  const json = sql`${JSON.stringify({ [name]: value })}::text`;
  return sql`tags @> ${json}::jsonb and (select ${searchable(sql, json)} = ${json})`;
}

export function toListFilter(sql: Queryable, filter: JobFilter): ListFilter {
  const { state, node, error, step, rerun, q, tag, ...rest } = filter;
  const tests = [
    node && sql`node = ${node}`,
    rerun !== undefined && sql`(rerun_id is not null) = ${rerun}::boolean`,
    error !== undefined && sql`${errorPreview(sql)} = left(${error}, ${ERROR_PREVIEW}::int)`,
    step && sql`${step}::text in (error ->> 'step', ${failedStepPattern(sql)})`,
    tag && hasTag(sql, splitTag(tag)),
    q && jobSearch(sql, q),
  ];
  const sought = {
    words: q ? soughtWords(q) : [],
    tags: tag ? [tagLine(...splitTag(tag))] : [],
    orId: searchedId(q),
  };
  return {
    ...rest,
    sought: sought.words.length + sought.tags.length > 0 ? sought : undefined,
    state: node ? ON_A_NODE.filter((each) => state?.includes(each) ?? true) : state,
    where: tests.some(Boolean) ? allOf(sql, tests) : undefined,
  };
}
