import { and, eq, gt } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { hostOnly } from "../../../model/masking/mask-url";
import { readRedactor } from "../../../server/redaction/read-redactor";
import type { UrlSight } from "../../../server/redaction/url-sight";
import { toCells } from "../csv/columns";
import { readDatabaseChecksum } from "../csv/export-stamp";
import { CSV_HEADER, toCsvRows } from "../csv/write-csv";
import type { SubscriptionFilter } from "../model/subscriptions";
import { settingColumns } from "../saving/stored-subscription";
import { matchingSubscriptions } from "./list-subscriptions";

const EXPORT_PAGE = 500;

/** CSV text, a page at a time. The config's schedules are left out, since an import could not take them. */
export async function* exportSubscriptions(
  sql: Queryable,
  filter: SubscriptionFilter & UrlSight,
): AsyncGenerator<string> {
  const redactor = await readRedactor(sql);
  const database = await readDatabaseChecksum(sql);
  let after = "";
  for (;;) {
    const page = await orm(sql)
      .select(settingColumns)
      .from(s)
      .where(and(matchingSubscriptions(sql, filter), eq(s.declared, false), gt(s.name, after)))
      .orderBy(s.name)
      .limit(EXPORT_PAGE);
    const shown = page.map(toCells).map((cells) => ({
      ...cells,
      params: redactor.data(cells.params),
      to: filter.hostsOnly ? hostOnly(cells.to) : cells.to,
    }));
    yield (after ? "" : CSV_HEADER) + toCsvRows(shown, database);
    const last = page[EXPORT_PAGE - 1];
    if (!last) return;
    after = last.name;
  }
}
