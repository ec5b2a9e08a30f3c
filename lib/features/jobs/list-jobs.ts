import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { allOf } from "../../../db/fragments";
import {
  readJobPage,
  readWaitContext,
  type JobPage,
  type ListFilter,
  type ListOrder,
} from "../../engine/store";
import { DEFAULT_BUDGET_MS, type PageQuery, type SearchPage } from "../../model/api/common";
import { SignalboxError } from "../../model/errors";
import { isFinished } from "../../model/states";
import { idSchema, instantSchema } from "../../model/validate";
import { decodeCursor, encodeCursor } from "../../server/paging";
import { rowColumns, toSummary, type JobRow } from "./job-row";
import { searchedId, toListFilter } from "./list-filter";
import type { JobFilter, JobListQuery, JobSummary } from "./model/jobs";

const timeSchema = z.string().refine((time) => instantSchema.safeParse(time).success && time.endsWith("Z"));

type Search = JobFilter & PageQuery & { order: ListOrder; budget?: number };

/** A search that runs out of budget replies with what it has, and a cursor. */
export async function findJobs(
  sql: Queryable,
  { limit, cursor, order, budget: budgetMs = DEFAULT_BUDGET_MS, ...query }: Search,
  signal?: AbortSignal,
): Promise<SearchPage<JobRow>> {
  const cursorSchema = z.tuple([
    z.literal(order),
    z.tuple([timeSchema, idSchema]).nullable(),
    z.int().positive().optional(),
  ]);
  const [, after, window] = decodeCursor(cursorSchema, cursor) ?? [];
  const filter = toListFilter(sql, query);
  const read = (part: ListFilter, limit: number): Promise<JobPage<JobRow>> =>
    readJobPage(
      sql,
      { ...filter, ...part },
      { order, after, window, limit, budgetMs, signal },
      rowColumns(sql),
    );

  // The job whose id is searched for comes first, however old it is.
  const id = searchedId(query.q);
  const first = id && !cursor && (query.ids?.includes(id) ?? true) ? (await read({ ids: [id] }, 1)).rows : [];
  const others = id ? { where: allOf(sql, [sql`id <> ${id}::int8`, filter.where]) } : {};
  const { rows, next } = await read(others, limit - first.length);
  return {
    items: [...first, ...rows],
    nextCursor: next ? encodeCursor([order, next.after, ...(next.window ? [next.window] : [])]) : null,
    searchedTo: next?.outOfTime && next.after ? new Date(next.after[0]).toISOString() : null,
  };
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
  const context = await readWaitContext(sql, items);
  return { items: items.map((row) => toSummary(row, context)), ...rest };
}
