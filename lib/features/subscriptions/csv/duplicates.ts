import { and, eq, sql as raw } from "drizzle-orm";
import type { Queryable } from "../../../../db/connection";
import { orm } from "../../../../db/orm";
import { subscription as s } from "../../../../db/schema/subscriptions";
import { destinationTarget } from "../../../destinations/model";
import type { ImportWarning } from "../model/import";
import { subscriptionsInScope } from "../ownership/in-scope";
import { settingColumns, type Change, type Settings } from "../saving/stored-subscription";
import { checksum } from "./export-stamp";
import type { PlannedRow } from "./plan-row";

type Traits = Pick<Settings, "name" | "task" | "cron" | "timezone" | "params" | "destination" | "forEach">;

/** From the closest likeness to the loosest. The first tells `007` from `008`, where all else is the same. */
function likenesses({ name, task, cron, timezone, destination, params, forEach }: Traits): string[] {
  const sends = JSON.stringify([
    task,
    cron,
    timezone,
    destination?.type,
    destinationTarget(destination),
    forEach,
  ]);
  return [`${sends}${params} ${Number(name)}`, sends + params, sends];
}

/** The stored subscriptions that a new row may repeat, by their likenesses. */
async function readDuplicates(sql: Queryable, rows: readonly Change[]): Promise<Map<string, Traits>> {
  const alike = new Map<string, Traits>();
  const created = rows.filter(({ stored }) => !stored);
  if (created.length === 0) return alike;
  const targets = new Set(created.map(({ settings }) => destinationTarget(settings.destination)));
  // `is true` makes the targets a hash table. With `= any`, 100,000 rows took 100 s.
  const isWanted = raw`(${s.target} in (select unnest(${raw.param([...targets])}::text[]))) is true`;
  const sameTarget = await orm(sql)
    .select(settingColumns)
    .from(s)
    .where(and(eq(s.declared, false), isWanted, subscriptionsInScope(sql)))
    .orderBy(s.name);

  const inFile = new Map(rows.flatMap(({ stored, settings }) => (stored ? [[stored.name, settings]] : [])));
  const add = (traits: Traits, keys: string[]): void =>
    keys.forEach((key) => alike.has(key) || alike.set(key, traits));
  for (const each of sameTarget) if (!inFile.has(each.name)) add(each, likenesses(each));
  // A row that was copied and given other params is an ordinary way to add a subscription.
  for (const each of inFile.values()) add(each, likenesses(each).slice(1, 2));
  return alike;
}

/** The stored names that a file lacks, by their checksum in a stamp. */
async function namesLeftOut(sql: Queryable, inFile: Set<string | undefined>): Promise<Map<number, string>> {
  const all = await orm(sql)
    .select({ name: s.name })
    .from(s)
    .where(and(eq(s.declared, false), subscriptionsInScope(sql)));
  return new Map(all.flatMap(({ name }) => (inFile.has(name) ? [] : [[checksum("name", name), name]])));
}

const ADVICE = " If a spreadsheet rewrote that name, put it back, and format the column as text.";

/** If the file lacks the stored one, the new row may be that one, under a name that a spreadsheet rewrote. */
function describeDuplicate(row: Traits, { name, params }: Traits, inFile: boolean): string {
  const likeness = `is new, but has the same task, schedule and destination as "${name}"`;
  const effect = params === row.params ? ", so the report would be sent twice." : ", with other params.";
  return likeness + effect + (inFile ? "" : ADVICE);
}

/** Warns of new rows that may be stored already. `exportedAs` has the checksum of a row's name in its stamp. */
export async function warnOfDuplicates(
  sql: Queryable,
  rows: readonly PlannedRow[],
  exportedAs: ReadonlyMap<number, number>,
): Promise<ImportWarning[]> {
  const alike = await readDuplicates(sql, rows);
  const inFile = new Set(rows.map(({ stored }) => stored?.name));
  const leftOut = exportedAs.size > 0 ? await namesLeftOut(sql, inFile) : undefined;
  return rows.flatMap(({ row, stored, settings }) => {
    if (stored) return [];
    const [duplicate] = likenesses(settings).flatMap((key) => alike.get(key) ?? []);
    // The stamp knows the row even if more than its name was changed.
    const origin = leftOut?.get(exportedAs.get(row) ?? -1);
    const message =
      origin !== undefined && origin !== duplicate?.name
        ? `is new, but its row was exported as "${origin}", which stays as it is.${ADVICE}`
        : duplicate && describeDuplicate(settings, duplicate, inFile.has(duplicate.name));
    return message ? { row, name: settings.name, kind: "duplicate", message } : [];
  });
}
