import { join } from "node:path";
import { readMigrationFiles } from "drizzle-orm/migrator";
import type { Sql } from "./connection";
import { packageRoot } from "./package-root";

/**
 * Applies the migrations that the database lacks, and returns how many. Drizzle's own migrator fails when
 * two processes start at once; one transaction under a lock lets any number do so.
 */
export async function migrate(sql: Sql): Promise<number> {
  const migrations = readMigrationFiles({ migrationsFolder: join(packageRoot(), "db", "migrations") });
  return sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext('signalbox.migrate'))`;
    const [state] = await tx<{ encoding: string; hasSchema: boolean; hasTable: boolean }[]>`
      select getdatabaseencoding() as encoding,
             exists (select from pg_namespace where nspname = 'signalbox') as "hasSchema",
             exists (select from pg_tables where schemaname = 'signalbox' and tablename = 'migration') as "hasTable"`;
    if (state?.encoding !== "UTF8" && state?.encoding !== "SQL_ASCII") {
      throw new Error(`its encoding is ${state?.encoding}, which cannot hold all text. Create it with UTF8.`);
    }
    // `if not exists` would still ask for the right to create, which a role may lack once a DBA has done this.
    if (!state?.hasSchema) await tx`create schema signalbox`;
    if (!state?.hasTable) {
      await tx`create table signalbox.migration (
        number integer primary key, hash text not null, applied_at timestamptz not null default now())`;
    }
    const applied = (await tx`select from signalbox.migration`).length;
    const pending = migrations.slice(applied);
    for (const [index, migration] of pending.entries()) {
      for (const statement of migration.sql) await tx.unsafe(statement);
      await tx`insert into signalbox.migration (number, hash) values (${applied + index}, ${migration.hash})`;
    }
    return pending.length;
  });
}
