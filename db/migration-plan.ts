import type { Queryable } from "./connection";
import { CREATE_MIGRATION_TABLE, misfit, readApplied, readMigrations, recordStatement } from "./migrations";
import { packageManifest } from "./package-root";

export const LOCK = "select pg_advisory_xact_lock(hashtext('signalbox.migrate'))";
// While DDL waits for a table, every enqueue and claim waits behind it. So it waits briefly, and tries again. Well
// under `deadlock_timeout`, so that in a deadlock it is the one to yield, and not an application's transaction.
export const WAIT_BRIEFLY = "set local lock_timeout = '250ms'";

const ALTERED = /(?<=^alter table |^create [\w ]+ on )signalbox\.\w+/gim;

/**
 * PostgreSQL cancels an autovacuum only for a session that has waited for `deadlock_timeout`, which the DDL never does.
 * This lock on the tables that it alters holds up no job, so it can wait that long.
 */
function pastAutovacuum(statements: readonly string[]): string[] {
  const tables = new Set(statements.join("\n").replaceAll('"', "").match(ALTERED));
  if (tables.size === 0) return [];
  const locks = [...tables].map(
    (table) =>
      `if to_regclass('${table}') is not null then lock ${table} in share update exclusive mode; end if;`,
  );
  return [
    "select set_config('lock_timeout', (2 * setting::int)::text, true) from pg_settings where name = 'deadlock_timeout'",
    `do $$ begin ${locks.join(" ")} end $$`,
    WAIT_BRIEFLY,
  ];
}

export interface Step {
  migrations: number;
  /** The nodes that the step before it has told to stop must have gone. */
  afterOlderNodes?: boolean;
  /** To run first, each by itself. */
  indexBuilds?: string[];
  /** One transaction. */
  statements: string[];
}

/** A query for the names of the nodes of other releases that still hold their leases. */
export function olderNodes(): string {
  const release = packageManifest().version.replaceAll("'", "''");
  return `select name from signalbox.node where lease_until > clock_timestamp() and version <> '${release}'`;
}

/**
 * The steps that bring a database up to date. Given none, the one that makes the schema from nothing.
 *
 * Each migration of an upgrade commits by itself. A node that waits for a table that one has locked may hold a table
 * that the next one needs, and in one transaction that would fail at every try.
 */
export async function planMigrations(sql?: Queryable): Promise<Step[]> {
  const known = readMigrations();
  const applied = sql && (await readApplied(sql));
  const fault = applied && misfit(known, applied);
  if (fault) throw fault;
  if (applied) {
    return known.slice(applied.length).map((migration) => {
      const before = applied[migration.number - 1];
      const stoppedJustNow = !before || before.release === packageManifest().version;
      return {
        migrations: 1,
        afterOlderNodes: known[migration.number - 1]?.stopsOlder && stoppedJustNow,
        indexBuilds: migration.outsideTransaction ? migration.statements : undefined,
        // The record goes first: its key keeps a script from applying a migration twice.
        statements: [
          recordStatement(migration),
          ...(migration.outsideTransaction
            ? []
            : [...pastAutovacuum(migration.statements), ...migration.statements]),
        ],
      };
    });
  }
  // `if not exists` would still ask for the right to create, which a role may lack once a DBA has made the schema.
  const [schema] = sql ? await sql`select from pg_namespace where nspname = 'signalbox'` : [];
  const all = known.flatMap((migration) => [
    recordStatement(migration),
    ...migration.statements.map((statement) => statement.replace("index concurrently", "index")),
  ]);
  const start = [...(schema ? [] : ["create schema signalbox"]), CREATE_MIGRATION_TABLE];
  return [{ migrations: known.length, statements: [...start, ...all] }];
}

/** What `migrate` would do, as a script for psql. Undefined if the database is up to date. */
export async function migrationScript(sql?: Queryable): Promise<string | undefined> {
  const steps = await planMigrations(sql);
  if (steps.length === 0) return undefined;
  const wait = `do $$ begin while exists (${olderNodes()}) loop perform pg_sleep(1); end loop; end $$`;
  return steps
    .flatMap(({ afterOlderNodes, indexBuilds = [], statements }) => [
      ...(afterOlderNodes ? ["begin isolation level read committed", wait, "commit"] : []),
      ...indexBuilds,
      "begin",
      LOCK,
      WAIT_BRIEFLY,
      ...statements,
      "commit",
    ])
    .map((statement) => statement.trim().replace(/;?$/, ";"))
    .join("\n\n");
}
