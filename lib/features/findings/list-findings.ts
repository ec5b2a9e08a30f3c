import { and, desc, eq, sql as fragment, gte, inArray, isNotNull, isNull, lt, lte, or } from "drizzle-orm";
import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { finding, findingMute } from "../../../db/schema/findings";
import type { Page } from "../../model/api/common";
import { idSchema } from "../../model/validate";
import type { Feature } from "../../runtime/feature";
import { decodeCursor, toPage } from "../../server/paging";
import { withLeftovers } from "./leftovers/read-leftovers";
import type { Finding, FindingQuery } from "./model/api";
import { selectFindings, type StoredFinding } from "./stored-finding";

/** Critical before warning, and muted ones last of each. */
const RANK = fragment`(${finding.severity} = 'critical')::int * 2 + (${findingMute.until} is null)::int`;
const rankOf = ({ severity, mutedUntil }: StoredFinding): number =>
  Number(severity === "critical") * 2 + Number(mutedUntil === null);

/** A search for leftovers reads this many pages at most, so its own may be short and still have a cursor. */
const MOST_PAGES = 10;

export async function listFindings(
  sql: Queryable,
  query: FindingQuery,
  features: readonly Feature[] = [],
): Promise<Page<Finding>> {
  let page = await readPage(sql, query, features);
  if (!query.leftovers) return page;
  const hasSome = ({ leftovers }: Finding): boolean => leftovers !== null;
  for (let read = 1; read < MOST_PAGES && page.nextCursor && !page.items.some(hasSome); read++)
    page = await readPage(sql, { ...query, cursor: page.nextCursor }, features);
  return { ...page, items: page.items.filter(hasSome) };
}

async function readPage(
  sql: Queryable,
  query: FindingQuery,
  features: readonly Feature[],
): Promise<Page<Finding>> {
  const { kind, severity, from, to, leftovers, limit } = query;
  const state = query.state ?? (from || to || leftovers ? "all" : "open");
  const ranked = state === "open";
  const after = decodeCursor(z.tuple([z.int().min(0).max(3), idSchema]), query.cursor);
  const where = and(
    { open: isNull(finding.closedAt), closed: isNotNull(finding.closedAt), all: undefined }[state],
    leftovers ? fragment`${finding.unsettled}` : undefined,
    kind && inArray(finding.kind, kind),
    severity && eq(finding.severity, severity),
    from && or(isNull(finding.closedAt), gte(finding.closedAt, from)),
    to && lte(finding.openedAt, to),
    after &&
      (ranked
        ? fragment`(${RANK}, ${finding.id}) < (${after[0]}::int, ${after[1]}::int8)`
        : lt(finding.id, after[1])),
  );
  const order = ranked ? [desc(RANK), desc(finding.id)] : [desc(finding.id)];
  const rows = await selectFindings(sql, where, order, limit + 1);
  const { items, nextCursor } = toPage(
    rows,
    limit,
    (row) => [rankOf(row), row.id],
    (row) => row,
  );
  return { items: await withLeftovers(sql, features, items), nextCursor };
}
