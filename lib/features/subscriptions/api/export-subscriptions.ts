import { and, eq, gt } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { hostOnly } from "../../../model/masking/mask-url";
import { readRedactor } from "../../../server/redaction/read-redactor";
import type { UrlSight } from "../../../server/redaction/url-sight";
import { EXPORTED_COLUMNS, toCells } from "../csv/columns";
import { readDatabaseChecksum, writeStamp } from "../csv/export-stamp";
import { writeCsv } from "../csv/write-csv";
import type { SubscriptionFilter } from "../model/subscriptions";
import { settingColumns } from "../saving/stored-subscription";
import { matchingSubscriptions } from "./list-subscriptions";

type Wanted = SubscriptionFilter & UrlSight;

const EXPORT_PAGE = 500;

const TITLES = [...EXPORTED_COLUMNS, "exportStamp"];

/** Records under `TITLES`, a page at a time. The config's schedules are left out, since an import could not take them. */
async function* readRecords(sql: Queryable, filter: Wanted): AsyncGenerator<string[][]> {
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
    yield page.map((settings) => {
      const cells = toCells(settings, redactor);
      if (filter.hostsOnly) cells.to = hostOnly(cells.to);
      return [...EXPORTED_COLUMNS.map((column) => cells[column]), writeStamp(database, cells)];
    });
    const last = page[EXPORT_PAGE - 1];
    if (!last) return;
    after = last.name;
  }
}

/** CSV text, a page at a time. */
export function exportSubscriptions(sql: Queryable, filter: Wanted): AsyncGenerator<string> {
  return writeCsv(TITLES, readRecords(sql, filter));
}

export async function exportWorkbook(sql: Queryable, filter: Wanted): Promise<Blob> {
  const { writeXlsx } = await import("../csv/workbook/write-xlsx");
  return writeXlsx(TITLES, readRecords(sql, filter));
}
