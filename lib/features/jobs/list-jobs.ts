import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { indexedRead } from "../../../db/indexed-read";
import { readWaitContext } from "../../engine/store";
import { DEFAULT_BUDGET_MS, type PageQuery, type SearchPage } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { idSchema, instantSchema } from "../../model/validate";
import { decodeCursor, encodeCursor } from "../../server/paging";
import { toSummary, type JobRow } from "./job-row";
import { searchedId } from "./job-sources";
import type { JobFilter, JobListQuery, JobSummary } from "./model/jobs";
import { pathsFor, scanJobs, type ScanOrder } from "./scan-jobs";
import { windows } from "./search-windows";

const FIRST_WINDOW = 1000;

const timeSchema = z.string().refine((time) => instantSchema.safeParse(time).success && time.endsWith("Z"));

type Search = JobFilter & PageQuery & { order: ScanOrder; budget?: number };

/** The job whose id is searched for comes first, however old it is. */
async function findById(sql: Queryable, filter: JobFilter, order: ScanOrder, id: string): Promise<JobRow[]> {
  if (filter.ids && !filter.ids.includes(id)) return [];
  const paths = await pathsFor(sql, { ...filter, ids: [id] }, order);
  return (await scanJobs(sql, { paths, order, after: null, window: 1, wanted: 1 })).found.map(
    ({ row }) => row,
  );
}

async function search(
  sql: Queryable,
  { limit, cursor, order, budget = DEFAULT_BUDGET_MS, ...filter }: Search,
  signal?: AbortSignal,
): Promise<SearchPage<JobRow>> {
  const sizes = windows(FIRST_WINDOW, budget, signal);
  const cursorSchema = z.tuple([z.literal(order), z.tuple([timeSchema, idSchema]).nullable()]);
  let after = decodeCursor(cursorSchema, cursor)?.[1] ?? null;
  const id = searchedId(filter);
  const items = id && !cursor ? await findById(sql, filter, order, id) : [];
  const more = (searchedTo: string | null): SearchPage<JobRow> => ({
    items,
    nextCursor: encodeCursor([order, after]),
    searchedTo,
  });

  const paths = await pathsFor(sql, filter, order);
  for (const window of sizes) {
    // One to learn whether there is a next page, and one for the job that was found by its id.
    const wanted = limit - items.length + 2;
    const { found, end } = await scanJobs(sql, { paths, order, after, window, wanted });
    for (const { row, position } of found.filter(({ row }) => row.id !== id)) {
      if (items.length === limit) return more(null);
      items.push(row);
      after = position;
    }
    if (!end) return { items, nextCursor: null, searchedTo: null };
    after = end;
    // Whether there is another match is not worth the rest of the budget.
    if (items.length === limit) return more(null);
  }
  return more(after && new Date(after[0]).toISOString());
}

/** Reads until the page is full or the budget is spent. Then it replies with what it has, and a cursor. */
export function findJobs(sql: Queryable, query: Search, signal?: AbortSignal): Promise<SearchPage<JobRow>> {
  return indexedRead(sql, (tx) => search(tx, query, signal));
}

export async function listJobs(
  sql: Queryable,
  query: JobListQuery,
  signal?: AbortSignal,
): Promise<SearchPage<JobSummary>> {
  const { order, state = [] } = query;
  const misfit = order !== "newest" && state.find((each) => isFinished(each) !== (order === "finished"));
  if (misfit) throw new SignalboxError("invalid", `order: "${order}" cannot list jobs that are ${misfit}`);

  const { items, ...rest } = await findJobs(sql, query, signal);
  const context = await readWaitContext(
    sql,
    items.map(({ id, state, engine }) => ({ ...engine, id, state, task: engine.step })),
  );
  return { items: items.map((row) => toSummary(row, context)), ...rest };
}
