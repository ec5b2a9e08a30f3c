import * as z from "zod";
import { searchText } from "../text/search-text";
import { didYouMean } from "../text/suggest";
import { durationMs, idSchema, nameSchema, strictObject, textSchema, wholeNumber } from "../validate";

export const MAX_PAGE_SIZE = 1000;

/** A time in a reply: ISO 8601 in UTC, on the database's clock. */
export const timeSchema = z.iso.datetime();

export const errorReplySchema = z.object({
  error: z.object({
    code: z.string(),
    message: z.string(),
    /** The present value of each field that differs from the request's `expected`. */
    current: z.record(z.string(), z.unknown()).optional(),
    /** The same request would be carried out with `force`. */
    forceable: z.boolean().optional(),
  }),
});
export type ErrorReply = z.infer<typeof errorReplySchema>;

export interface Page<Item> {
  items: Item[];
  /** Pass it as `cursor` for the next page; null on the last. */
  nextCursor: string | null;
}

export function pageOf<Item>(item: z.ZodType<Item>): z.ZodType<Page<Item>> {
  return z.object({ items: z.array(item), nextCursor: z.string().nullable() });
}

/** A page of a list that may have to read many rows to find a few. */
export interface SearchPage<Item> extends Page<Item> {
  /** Set if the budget ran out before the page was full: the time of the last row read. `nextCursor` goes on from there. */
  searchedTo: string | null;
}

export function searchPageOf<Item>(item: z.ZodType<Item>): z.ZodType<SearchPage<Item>> {
  return z.object({
    items: z.array(item),
    nextCursor: z.string().nullable(),
    searchedTo: timeSchema.nullable(),
  });
}

/** A count that stops at a cap, so that it is quick at any size. Show a capped one as "10,000+". */
export const countSchema = z.object({
  count: z.number(),
  /** Whether there are more than were counted. */
  capped: z.boolean(),
});
export type Count = z.infer<typeof countSchema>;

/** Of rows that were counted to one past the cap. */
export function cappedAt(cap: number, count: number): Count {
  return { count: Math.min(count, cap), capped: count > cap };
}

/** Who changed a setting, and when. */
export const changeSchema = z.object({ by: z.string(), at: timeSchema });
export type Change = z.infer<typeof changeSchema>;

// A filter arrives as text in a query string and as JSON in a bulk action. These accept both.

export function numberParam(min: number, max: number): z.ZodType<number, unknown> {
  return z.preprocess(
    (value) => (typeof value === "string" && /^-?\d+$/.test(value) ? Number(value) : value),
    wholeNumber(min, max),
  );
}

export const booleanParam: z.ZodType<boolean, unknown> = z.preprocess(
  (value) => (value === "true" ? true : value === "false" ? false : value),
  z.boolean({ error: 'expected "true" or "false"' }),
);

/** One value or several: `a,b`, a repeated parameter, or an array. */
export function listParam<Item>(item: z.ZodType<Item>, max = 10_000): z.ZodType<Item[], unknown> {
  return z.preprocess(
    (value) => [value].flat().flatMap((part) => (typeof part === "string" ? part.split(",") : [part])),
    z.array(item).max(max, `holds more than the limit of ${max} values`),
  );
}

/** One of a few words. A wrong one is told the nearest. */
export function oneOf<const Word extends string>(words: readonly Word[]): z.ZodType<Word, Word> {
  return z.enum(words, {
    error: ({ input }) =>
      `expected one of ${words.join(", ")}.${typeof input === "string" ? didYouMean(input, words) : ""}`,
  });
}

/** White space alone stays as it is: with no text at all, a bulk action's filter would take in everything. */
export const searchParam = textSchema
  .overwrite((typed) => searchText(typed) || typed)
  .max(500, "is longer than the limit of 500 characters");

export const DEFAULT_BUDGET_MS = 2000;

/** About how long a search may read before it replies. */
export const budgetParam: z.ZodType<number, unknown> = z.preprocess(
  (value) => (/^\d+$/.test(String(value)) ? Number(value) : value),
  durationMs("1ms", "10s"),
);

/** Spread into the query schema of every list. */
export const pageShape = {
  limit: numberParam(1, MAX_PAGE_SIZE).default(100),
  cursor: z.string().max(2000).optional(),
};
export const pageQuerySchema = strictObject(pageShape);
export type PageQuery = z.output<typeof pageQuerySchema>;

/** For the lists of nodes, pools, queues and tasks, which are short and wanted whole. */
export const shortListQuerySchema = strictObject({
  ...pageShape,
  limit: numberParam(1, MAX_PAGE_SIZE).default(MAX_PAGE_SIZE),
});

export const idParamsSchema = z.object({ id: idSchema });
export const nameParamsSchema = z.object({ name: nameSchema });
