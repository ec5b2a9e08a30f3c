import * as z from "zod";
import { byIndex } from "../../../db/by-index";
import type { Queryable } from "../../../db/connection";
import { readState } from "../../engine/store";
import type { Page } from "../../model/api/common";
import type { Redactor } from "../../model/masking/redactor";
import { textSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../../server/paging";
import { readRedactor } from "../../server/redaction/read-redactor";
import { bytesBefore } from "./journal/records";
import type { Step, StepQuery } from "./model/api";
import { UNDO_PREFIX } from "./model/step";
import { isUndone } from "./undo/start-undo";

/** Of one result in a list, and of a page's results together. */
const RESULT_BYTES = 64 * 2 ** 10;
const PAGE_BYTES = 2 ** 20;

type Times = "startedAt" | "finishedAt" | "dueAt";
type Row = Omit<Step, Times | "result" | "undoes"> & Record<Times, Date | null> & { result: string | null };

const cursorSchema = z.tuple([z.int32(), textSchema]);

/** A step's name counts as its result's key, so that of a step such as "get-token" is hidden. */
function shownResult({ name, result }: Row, redactor: Redactor): unknown {
  if (result === null) return null;
  return Object.values(
    JSON.parse(redactor.data(`{${JSON.stringify(name.replace(/["\\]/g, " "))}:${result}}`)) as object,
  )[0];
}

/** In order of start. */
export async function listSteps(
  sql: Queryable,
  id: string,
  { name, limit, cursor }: StepQuery,
): Promise<Page<Step>> {
  const [position, after] = decodeCursor(cursorSchema, cursor) ?? [-1, ""];
  const inOrder = sql`order by s.position, s.name`;
  const isOmitted =
    name === undefined
      ? sql`(octet_length(result) > ${RESULT_BYTES}::integer or result is not null and before > ${PAGE_BYTES}::integer) is true`
      : sql`false`;
  const rows = await byIndex(
    sql,
    sql<Row[]>`
    select name, kind, case when ${isUndone(sql)} then 'undone' else state end as state, error, tries,
      case when not ${isOmitted} then result end as result, ${isOmitted} as "resultOmitted", started_at as "startedAt",
      -- A message may have come before its wait.
      case when finished_at is not null then greatest(started_at, finished_at) end as "finishedAt",
      due_at as "dueAt", position, next_position as "nextPosition", keys, child_id as "jobId", has_undo as "hasUndo",
      kept_from as "keptFrom", ended_by as "endedBy"
    from (
      select *, ${bytesBefore(sql, inOrder)} as before from signalbox.step s
      where job_id = ${id}::bigint and (position, name) > (${position}::integer, ${after}::text)
        ${name === undefined ? sql`` : sql`and name = ${name}::text`}
      ${inOrder} limit ${limit + 1}::integer) s
    ${inOrder}`,
  );
  // For its error, if there is no such job.
  if (rows.length === 0) await readState(sql, id);
  const redactor = await readRedactor(sql);
  return toPage(
    rows,
    limit,
    (row) => [row.position, row.name],
    (row) => ({
      ...row,
      result: shownResult(row, redactor),
      startedAt: row.startedAt?.toISOString() ?? null,
      finishedAt: row.finishedAt?.toISOString() ?? null,
      dueAt: row.dueAt?.toISOString() ?? null,
      undoes: row.kind === "undo" ? row.name.slice(UNDO_PREFIX.length) : null,
    }),
  );
}
