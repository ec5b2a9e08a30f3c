import { setTimeout as sleep } from "node:timers/promises";
import type { Queryable, Sql } from "./connection";
import { errorCode } from "./faults";
import {
  CREATE_MIGRATION_TABLE,
  misfit,
  readApplied,
  readMigrations,
  recordStatement,
  type Migration,
} from "./migrations";

const TAKE_TURN = "select pg_advisory_xact_lock(hashtext('signalbox.migrate'))";
// While DDL waits for a table, every enqueue and claim waits behind it. So it waits briefly, and tries again. Well
// under `deadlock_timeout`, so that in a deadlock it is the one to yield, and not an application's transaction.
const WAIT_BRIEFLY = "set local lock_timeout = '250ms'";
const LOCK_FAULTS = ["55P03", "40P01"];
const TRIES = 60;
const OLDEST_POSTGRES = 14;

/** The statements that bring a database up to date. Given none, those that make the schema from nothing. */
async function plan(sql?: Queryable): Promise<{ pending: Migration[]; statements: string[] }> {
  const known = readMigrations();
  const applied = sql && (await readApplied(sql));
  const fault = applied && misfit(known, applied);
  if (fault) throw fault;
  // `if not exists` would still ask for the right to create, which a role may lack once a DBA has made the schema.
  const [schema] = sql ? await sql`select from pg_namespace where nspname = 'signalbox'` : [];
  const pending = known.slice(applied?.length);
  const statements = [
    ...(schema ? [] : ["create schema signalbox"]),
    ...(applied ? [] : [CREATE_MIGRATION_TABLE]),
    // The record goes first: its key keeps a script from applying a migration twice.
    ...pending.flatMap((migration) => [recordStatement(migration), ...migration.statements]),
  ];
  return { pending, statements };
}

/** Why Signalbox cannot live in this database at all, if it cannot. A replica will do for one who only reads. */
export async function serverFault(sql: Queryable, mustWrite = true): Promise<string | undefined> {
  const [{ encoding, major, isReplica }] = await sql<
    [{ encoding: string; major: number; isReplica: boolean }]
  >`
    select getdatabaseencoding() as encoding, current_setting('server_version_num')::int / 10000 as major,
      pg_is_in_recovery() as "isReplica"`;
  if (major < OLDEST_POSTGRES)
    return `it runs PostgreSQL ${major}, and Signalbox needs ${OLDEST_POSTGRES} or later.`;
  if (isReplica && mustWrite) return "it is a read-only replica. Connect to the primary.";
  if (encoding === "UTF8" || encoding === "SQL_ASCII") return undefined;
  return `its encoding is ${encoding}, which cannot hold all text. Create it with UTF8.`;
}

function migrateOnce(sql: Sql): Promise<number> {
  return sql.begin(async (tx) => {
    await tx.unsafe(TAKE_TURN);
    const { pending, statements } = await plan(tx);
    const fault = await serverFault(tx, pending.length > 0);
    if (fault) throw new Error(fault);
    for (const statement of [WAIT_BRIEFLY, ...statements]) await tx.unsafe(statement);
    return pending.length;
  });
}

/**
 * Applies the migrations that the database lacks, and returns how many. Drizzle's own migrator fails when
 * two processes start at once; one transaction under a lock lets any number do so.
 */
export async function migrate(sql: Sql): Promise<number> {
  for (let tries = 1; ; tries++) {
    try {
      return await migrateOnce(sql);
    } catch (error) {
      if (!LOCK_FAULTS.includes(errorCode(error) ?? "")) throw error;
      if (tries === TRIES) {
        throw new Error("another transaction keeps using its tables. End it, and try again.", {
          cause: error,
        });
      }
      await sleep(1000);
    }
  }
}

/** What `migrate` would do, as a script for psql. Undefined if the database is up to date. */
export async function migrationScript(sql?: Queryable): Promise<string | undefined> {
  const { pending, statements } = await plan(sql);
  if (pending.length === 0) return undefined;
  const all = ["begin", TAKE_TURN, WAIT_BRIEFLY, ...statements, "commit"];
  return all.map((statement) => statement.trim().replace(/;?$/, ";")).join("\n\n");
}
