import { and, desc, eq, sql as fragment, gte, inArray, isNotNull, isNull, lt, lte, or } from "drizzle-orm";
import * as z from "zod";
import type { Queryable } from "../../../db/connection";
import { finding, findingMute } from "../../../db/schema/findings";
import type { Page } from "../../model/api/common";
import { idSchema } from "../../model/validate";
import { decodeCursor, toPage } from "../../server/paging";
import type { Finding, FindingQuery } from "./model/api";
import { selectFindings, toFinding, type StoredFinding } from "./stored-finding";

/** Critical before warning, and muted ones last of each. */
const RANK = fragment`(${finding.severity} = 'critical')::int * 2 + (${findingMute.until} is null)::int`;
const rankOf = ({ severity, mutedUntil }: StoredFinding): number =>
  Number(severity === "critical") * 2 + Number(mutedUntil === null);

export async function listFindings(sql: Queryable, query: FindingQuery): Promise<Page<Finding>> {
  const { kind, severity, from, to, limit } = query;
  const state = query.state ?? (from || to ? "all" : "open");
  const ranked = state === "open";
  const after = decodeCursor(z.tuple([z.int().min(0).max(3), idSchema]), query.cursor);
  const where = and(
    { open: isNull(finding.closedAt), closed: isNotNull(finding.closedAt), all: undefined }[state],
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
  return toPage(rows, limit, (row) => [rankOf(row), row.id], toFinding);
}
