import type { Fragment } from "postgres";
import type { Queryable } from "../../../../../db/connection";
import { indexedRead } from "../../../../../db/indexed-read";
import { narrowSearch } from "../../search/narrow-search";
import type { Position } from "../job-order";
import type { ListFilter } from "./list-filter";
import { pathsFor, type ListOrder } from "./paths";
import { scanJobs } from "./scan";
import { LEAST_WINDOW, Windows } from "./windows";

export interface PageRequest {
  order: ListOrder;
  after?: Position | null;
  /** As the last page's `next` had it. */
  window?: number;
  limit: number;
  budgetMs: number;
  signal?: AbortSignal;
}

export interface JobPage<Row> {
  rows: Row[];
  /** Where the next page starts, unless this is the last. */
  next?: { after: Position | null; outOfTime: boolean; window?: number };
}

/** Reads until the page is full or the budget is spent. `columns` is a select list of the job `j`, with its `id`. */
export function readJobPage<Row extends { id: string }>(
  sql: Queryable,
  filter: ListFilter,
  { order, after = null, window: resumeWith, limit, budgetMs, signal }: PageRequest,
  columns: Fragment,
): Promise<JobPage<Row>> {
  const deadline = performance.now() + budgetMs;
  return indexedRead(sql, async (tx) => {
    const rows: Row[] = [];

    /** Returns the page, unless it has run out of windows first. */
    async function read(filter: ListFilter, sizes: Iterable<number>): Promise<JobPage<Row> | undefined> {
      const paths = await pathsFor(tx, filter, order);
      for (const window of sizes) {
        // One more, to learn whether there is a next page.
        const wanted = limit - rows.length + 1;
        const { found, end } = await scanJobs<Row>(tx, { paths, order, after, window, wanted }, columns);
        for (const row of found) {
          if (rows.length === limit) return { rows, next: { after, outOfTime: false } };
          rows.push(row);
          after = [row.time, row.id];
        }
        if (!end) return { rows };
        after = end;
        // Whether there is another match is not worth the rest of the budget.
        if (rows.length === limit) return { rows, next: { after, outOfTime: false } };
      }
      return undefined;
    }

    // What is common fills the page from one window, for less than a look at the search index.
    const first = filter.sought && !resumeWith && (await read(filter, [LEAST_WINDOW]));
    if (first) return first;
    const narrowed = await narrowSearch(tx, filter, deadline - performance.now());
    const windows = new Windows(resumeWith ?? LEAST_WINDOW, narrowed.budgetMs, signal);
    const page = await read(narrowed.filter, windows);
    return page ?? { rows, next: { after, outOfTime: true, window: windows.resumeWith } };
  });
}
