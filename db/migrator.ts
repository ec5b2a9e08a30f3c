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

const LOCK = "select pg_advisory_xact_lock(hashtext('signalbox.migrate'))";
// While DDL waits for a table, every enqueue and claim waits behind it. So it waits briefly, and tries again. Well
// under `deadlock_timeout`, so that in a deadlock it is the one to yield, and not an application's transaction.
const WAIT_BRIEFLY = "set local lock_timeout = '250ms'";
const LOCK_FAULTS = ["55P03", "40P01"];
const TRIES = 60;
const OLDEST_POSTGRES = 14;

interface Step {
  migrations: number;
  statements: string[];
}

/**
 * The transactions that bring a database up to date. Given none, the one that makes the schema from nothing.
 *
 * Each migration of an upgrade commits by itself. A node that waits for a table that one has locked may hold a table
 * that the next one needs, and in one transaction that would fail at every try.
 */
async function plan(sql?: Queryable): Promise<Step[]> {
  const known = readMigrations();
  const applied = sql && (await readApplied(sql));
  const fault = applied && misfit(known, applied);
  if (fault) throw fault;
  // `if not exists` would still ask for the right to create, which a role may lack once a DBA has made the schema.
  const [schema] = sql ? await sql`select from pg_namespace where nspname = 'signalbox'` : [];
  const pending = known.slice(applied?.length);
  // The record goes first: its key keeps a script from applying a migration twice.
  const statementsOf = (migration: Migration): string[] => [
    recordStatement(migration),
    ...migration.statements,
  ];
  if (applied) return pending.map((migration) => ({ migrations: 1, statements: statementsOf(migration) }));
  const start = [...(schema ? [] : ["create schema signalbox"]), CREATE_MIGRATION_TABLE];
  return [{ migrations: pending.length, statements: [...start, ...pending.flatMap(statementsOf)] }];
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

function applyNextStep(sql: Sql): Promise<number> {
  return sql.begin(async (tx) => {
    await tx.unsafe(LOCK);
    const [step] = await plan(tx);
    const fault = await serverFault(tx, step !== undefined);
    if (fault) throw new Error(fault);
    if (!step) return 0;
    for (const statement of [WAIT_BRIEFLY, ...step.statements]) await tx.unsafe(statement);
    return step.migrations;
  });
}

/**
 * Applies the migrations that the database lacks, and returns how many. Drizzle's own migrator fails when
 * two processes start at once; a lock on each step lets any number do so.
 */
export async function migrate(sql: Sql): Promise<number> {
  for (let [applied, tries] = [0, 1]; ;) {
    try {
      const more = await applyNextStep(sql);
      if (more === 0) return applied;
      [applied, tries] = [applied + more, 1];
    } catch (cause) {
      if (!LOCK_FAULTS.includes(errorCode(cause) ?? "")) throw cause;
      if (tries++ === TRIES)
        throw new Error("another transaction keeps using its tables. End it, and try again.", { cause });
      await sleep(1000);
    }
  }
}

/** What `migrate` would do, as a script for psql. Undefined if the database is up to date. */
export async function migrationScript(sql?: Queryable): Promise<string | undefined> {
  const steps = await plan(sql);
  if (steps.length === 0) return undefined;
  return steps
    .flatMap(({ statements }) => ["begin", LOCK, WAIT_BRIEFLY, ...statements, "commit"])
    .map((statement) => statement.trim().replace(/;?$/, ";"))
    .join("\n\n");
}
