import { and, eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { destinationTarget } from "../../../destinations/model";
import type { ImportWarning } from "../model/import";
import { settingColumns, type Change, type Settings } from "../saving/stored-subscription";
import { checksum } from "./export-stamp";
import type { PlannedRow } from "./plan-row";

type Traits = Pick<Settings, "name" | "task" | "cron" | "timezone" | "params" | "destination">;

interface Duplicate {
  name: string;
  sameParams: boolean;
  /** If not, the new row may be this one, under a name that a spreadsheet rewrote. */
  inFile: boolean;
}

/** From the closest likeness to the loosest. The first tells `007` from `008`, where all else is the same. */
function likenesses({ name, task, cron, timezone, destination, params }: Traits): string[] {
  const sends = JSON.stringify([task, cron, timezone, destination?.type, destinationTarget(destination)]);
  return [`${sends}${params} ${Number(name)}`, sends + params, sends];
}

/** For each new subscription, a stored one with the same task, schedule and destination. */
async function findDuplicates<Row extends Change>(
  sql: Queryable,
  rows: readonly Row[],
): Promise<Map<Row, Duplicate>> {
  const duplicates = new Map<Row, Duplicate>();
  const created = rows.filter(({ stored }) => !stored);
  if (created.length === 0) return duplicates;
  const targets = new Set(created.map(({ settings }) => destinationTarget(settings.destination)));
  // `is true` makes the targets a hash table. With `= any`, 100,000 rows took 100 s.
  const isWanted = raw`(${s.target} in (select unnest(${raw.param([...targets])}::text[]))) is true`;
  const sameTarget = await orm(sql)
    .select(settingColumns)
    .from(s)
    .where(and(eq(s.declared, false), isWanted))
    .orderBy(s.name);

  const inFile = new Map(rows.flatMap(({ stored, settings }) => (stored ? [[stored.name, settings]] : [])));
  const alike = new Map<string, Traits>();
  const add = (traits: Traits, keys: string[]): void =>
    keys.forEach((key) => alike.has(key) || alike.set(key, traits));
  for (const each of sameTarget) if (!inFile.has(each.name)) add(each, likenesses(each));
  // A row that was copied and given other params is an ordinary way to add a subscription.
  for (const each of inFile.values()) add(each, likenesses(each).slice(1, 2));

  for (const row of created) {
    const duplicate = likenesses(row.settings)
      .map((key) => alike.get(key))
      .find(Boolean);
    if (!duplicate) continue;
    const { name, params } = duplicate;
    duplicates.set(row, { name, sameParams: params === row.settings.params, inFile: inFile.has(name) });
  }
  return duplicates;
}

/** The stored names that a file lacks, by their checksum in a stamp. */
async function namesLeftOut(sql: Queryable, rows: readonly Change[]): Promise<Map<number, string>> {
  const inFile = new Set(rows.map(({ stored }) => stored?.name));
  const all = await orm(sql).select({ name: s.name }).from(s).where(eq(s.declared, false));
  return new Map(
    all.filter(({ name }) => !inFile.has(name)).map(({ name }) => [checksum("name", name), name]),
  );
}

const ADVICE = " If a spreadsheet rewrote that name, put it back, and format the column as text.";

function describeDuplicate({ name, sameParams, inFile }: Duplicate): string {
  const likeness = `is new, but has the same task, schedule and destination as "${name}"`;
  const effect = sameParams ? ", so the report would be sent twice." : ", with other params.";
  return likeness + effect + (inFile ? "" : ADVICE);
}

/** Warns of new rows that may be stored already. `exportedAs` has the checksum of a row's name in its stamp. */
export async function warnOfDuplicates(
  sql: Queryable,
  rows: readonly PlannedRow[],
  exportedAs: ReadonlyMap<number, number>,
): Promise<ImportWarning[]> {
  const duplicates = await findDuplicates(sql, rows);
  const leftOut = exportedAs.size > 0 ? await namesLeftOut(sql, rows) : undefined;
  return rows.flatMap((each) => {
    const duplicate = duplicates.get(each);
    // The stamp knows the row even if more than its name was changed.
    const origin = leftOut?.get(exportedAs.get(each.row) ?? -1);
    const message =
      origin !== undefined && origin !== duplicate?.name
        ? `is new, but its row was exported as "${origin}", which stays as it is.${ADVICE}`
        : duplicate && describeDuplicate(duplicate);
    return message ? { row: each.row, name: each.settings.name, kind: "duplicate", message } : [];
  });
}
