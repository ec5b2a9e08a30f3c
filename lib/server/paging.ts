import { and, desc, lt, type Column, type SQL } from "drizzle-orm";
import * as z from "zod";
import type { Page, PageQuery } from "../model/api/common";
import { SignalboxError } from "../model/errors";
import { idSchema } from "../model/validate";

// A cursor is the sort key of the last row of a page, so a page costs the same however deep it is.

export function encodeCursor(key: unknown): string {
  return Buffer.from(JSON.stringify(key)).toString("base64url");
}

export function decodeCursor<Key>(schema: z.ZodType<Key>, cursor: string | undefined): Key | undefined {
  if (cursor === undefined) return undefined;
  try {
    return schema.parse(JSON.parse(Buffer.from(cursor, "base64url").toString()));
  } catch {
    throw new SignalboxError("invalid", "cursor: expected the nextCursor of an earlier page of this list");
  }
}

/** Makes a page of rows that were read with `limit + 1`. */
export function toPage<Row>(rows: readonly Row[], limit: number, keyOf: (row: Row) => unknown): Page<Row>;
export function toPage<Row, Item>(
  rows: readonly Row[],
  limit: number,
  keyOf: (row: Row) => unknown,
  toItem: (row: Row) => Item,
): Page<Item>;
export function toPage<Row>(
  rows: readonly Row[],
  limit: number,
  keyOf: (row: Row) => unknown,
  toItem = (row: Row): unknown => row,
): Page<unknown> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return {
    items: rows.slice(0, limit).map(toItem),
    nextCursor: last === undefined ? null : encodeCursor(keyOf(last)),
  };
}

/** The condition for the rows past a cursor, in a list by falling id. */
export function olderThan(id: Column, cursor: string | undefined): SQL | undefined {
  const last = decodeCursor(idSchema, cursor);
  return last ? lt(id, last) : undefined;
}

/** A page of a Drizzle select that has no condition yet, by falling id. */
export async function newestFirst<Row extends { id: string }>(
  select: { where(condition?: SQL): { orderBy(order: SQL): { limit(rows: number): Promise<Row[]> } } },
  id: Column,
  { limit, cursor }: PageQuery,
  filter?: SQL,
): Promise<Page<Row>> {
  const rows = select.where(and(olderThan(id, cursor), filter)).orderBy(desc(id));
  return toPage(await rows.limit(limit + 1), limit, (row) => row.id);
}

/** A page of a short list that has been read whole, such as the queues, in order of name. */
export function pageByName<Item extends { name: string }>(
  items: readonly Item[],
  { limit, cursor }: PageQuery,
): Page<Item> {
  const after = decodeCursor(z.string(), cursor);
  const rest = items
    .filter(({ name }) => after === undefined || name > after)
    .sort((a, b) => Number(a.name > b.name) - Number(a.name < b.name));
  return toPage(rest, limit, (item) => item.name);
}
