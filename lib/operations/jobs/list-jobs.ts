import { z } from "zod";
import type { Queryable } from "../../../db/connection";
import { readWaitContext } from "../../jobs/waiting";
import type { Page, PageQuery } from "../../model/api/common";
import type { JobFilter, JobListQuery, JobSummary } from "../../model/api/jobs";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { idSchema, instantSchema } from "../../model/validate";
import { decodeCursor, encodeCursor } from "../paging";
import { toSummary, type JobRow } from "./job-row";
import { scanCondition, searchedId } from "./job-sources";
import { scanJobs, type ScanOrder } from "./scan-jobs";

/** A search reads windows that grow to this size, for this long. Then it replies with what it has, and a cursor. */
const LARGEST_WINDOW = 50_000;
const SEARCH_MS = 2000;

const timeSchema = z.string().refine((time) => instantSchema.safeParse(time).success && time.endsWith("Z"));

/** The job whose id is searched for comes first, however old it is. */
async function findById(sql: Queryable, filter: JobFilter, order: ScanOrder, id: string): Promise<JobRow[]> {
  if (filter.ids && !filter.ids.includes(id)) return [];
  const scan = { filter: { ...filter, ids: [id] }, order, after: null, window: 1, wanted: 1 };
  return (await scanJobs(sql, scan)).found.map(({ row }) => row);
}

export async function findJobs(
  sql: Queryable,
  { limit, cursor, order, ...filter }: JobFilter & PageQuery & { order: ScanOrder },
  signal?: AbortSignal,
): Promise<Page<JobRow>> {
  const cursorSchema = z.tuple([z.literal(order), z.tuple([timeSchema, idSchema]).nullable()]);
  let after = decodeCursor(cursorSchema, cursor)?.[1] ?? null;
  const id = searchedId(filter);
  const items = id && !cursor ? await findById(sql, filter, order, id) : [];
  const more = (): Page<JobRow> => ({ items, nextCursor: encodeCursor([order, after]) });

  const deadline = performance.now() + SEARCH_MS;
  let window = scanCondition(sql, filter) ? 2000 : limit + 1;
  for (; ; window = Math.min(window * 5, LARGEST_WINDOW)) {
    // One to learn whether there is a next page, and one for the job that was found by its id.
    const wanted = limit - items.length + 2;
    const { found, stoppedAt } = await scanJobs(sql, { filter, order, after, window, wanted });
    for (const { row, position } of found.filter(({ row }) => row.id !== id)) {
      if (items.length === limit) return more();
      items.push(row);
      after = position;
    }
    if (!stoppedAt) return { items, nextCursor: null };
    after = stoppedAt;
    if (performance.now() > deadline || signal?.aborted) return more();
  }
}

export async function listJobs(
  sql: Queryable,
  query: JobListQuery,
  signal?: AbortSignal,
): Promise<Page<JobSummary>> {
  const { order, state = [] } = query;
  const misfit = order !== "newest" && state.find((each) => isFinished(each) !== (order === "finished"));
  if (misfit) throw new SignalboxError("invalid", `order: "${order}" cannot list jobs that are ${misfit}`);

  const { items, nextCursor } = await findJobs(sql, query, signal);
  const context = await readWaitContext(
    sql,
    items.map(({ id, state, engine }) => ({ ...engine, id, state, task: engine.step })),
  );
  return { items: items.map((row) => toSummary(row, context)), nextCursor };
}
