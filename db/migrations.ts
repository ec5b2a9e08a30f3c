import { readMigrationFiles } from "drizzle-orm/migrator";
import { join } from "node:path";
import { SignalboxError } from "../lib/model/errors";
import type { Queryable } from "./connection";
import { packageManifest, packageRoot } from "./package-root";

export interface Migration {
  number: number;
  hash: string;
  statements: string[];
  /** Whether a release that does not know this migration must not run on its result. */
  stopsOlder: boolean;
  /** It builds indexes concurrently. Its statements must be safe to repeat from the top. */
  outsideTransaction: boolean;
}

export type AppliedMigration = Pick<Migration, "number" | "hash" | "stopsOlder"> & { release: string };

/** The line by which a migration says so. Without it, it has to leave the release before it working. */
const STOPS_OLDER = /^-- signalbox: older releases must stop$/m;
const OUTSIDE_TRANSACTION = /^-- signalbox: outside a transaction$/m;

export const CREATE_MIGRATION_TABLE = `create table signalbox.migration (
  number integer primary key, hash text not null, release text not null, stops_older boolean not null,
  applied_at timestamptz not null default now())`;

/** Those that this release has, in order. */
export function readMigrations(): Migration[] {
  const files = readMigrationFiles({ migrationsFolder: join(packageRoot(), "db", "migrations") });
  return files.map(({ sql, hash }, number) => ({
    number,
    hash,
    statements: sql,
    stopsOlder: sql.some((statement) => STOPS_OLDER.test(statement)),
    outsideTransaction: sql.some((statement) => OUTSIDE_TRANSACTION.test(statement)),
  }));
}

export function recordStatement({ number, hash, stopsOlder }: Migration): string {
  const release = packageManifest().version.replaceAll("'", "''");
  return `insert into signalbox.migration (number, hash, release, stops_older)
  values (${number}, '${hash}', '${release}', ${stopsOlder})`;
}

export async function hasTable(sql: Queryable, name: string): Promise<boolean> {
  return (
    (await sql`select from pg_tables where schemaname = 'signalbox' and tablename = ${name}::text`).length > 0
  );
}

/** Undefined if the database has no record of migrations at all. */
export async function readApplied(sql: Queryable): Promise<AppliedMigration[] | undefined> {
  if (!(await hasTable(sql, "migration"))) return undefined;
  return sql<AppliedMigration[]>`
    select number, hash, release, stops_older as "stopsOlder" from signalbox.migration order by number`;
}

/** Why this release cannot run on a database with these migrations, if it cannot. */
export function misfit(known: Migration[], applied: AppliedMigration[]): SignalboxError | undefined {
  const { version } = packageManifest();
  const newer = applied.findLast(({ number, stopsOlder }) => number >= known.length && stopsOlder);
  if (newer) {
    return new SignalboxError(
      "conflict",
      `Signalbox ${version} is too old for this database, which ${newer.release} has migrated. Upgrade to ${newer.release} or later.`,
    );
  }
  const other = applied.find(({ number, hash }) => known[number] && known[number].hash !== hash);
  return (
    other &&
    new SignalboxError(
      "conflict",
      `Migration ${other.number} of this database is not the one that Signalbox ${version} has: an unreleased or altered build made one of them. Use that build, or a new database.`,
    )
  );
}
