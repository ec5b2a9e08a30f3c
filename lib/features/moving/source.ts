import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";

export const SOURCE_NAMES = ["pg-boss", "graphile-worker"] as const;
export type SourceName = (typeof SOURCE_NAMES)[number];

export interface OldSchedule {
  name: string;
  cron: string;
  task: string;
  timezone?: string;
  catchUp?: string;
  /** JSON text. */
  payload?: string;
  /** Those of its options that a schedule here lacks. */
  lostOptions: string[];
  /** Why it has no equivalent. */
  obstacle?: string;
}

/** Another queue's tables, in a version that is known. */
export interface Source {
  name: SourceName;
  schema: string;
  version: number;
  /** What it calls a job's key. */
  keyName: string;
  /** A query that locks the waiting jobs of these tasks without waiting for any, and gives each one's `task` and `ref`. */
  lockWaiting(tx: Queryable, tasks: readonly string[]): Fragment;
  /** A query of the jobs that are not done with. Its columns are those that `OLD_JOB` describes, in that order. */
  selectJobs(tx: Queryable): Fragment;
  /** `moved` is a subquery of `task` and `ref`. Returns how many it has removed. */
  remove(tx: Queryable, moved: Fragment): Promise<number>;
  /** The sentences for the codes in a job's `obstacle` and `quirks`, and for `running`. */
  explanations: Record<string, string>;
  readSchedules(sql: Queryable): Promise<{ schedules: OldSchedule[]; remarks: string[] }>;
}

export const OLD_JOB = `
  task text,
  ref text,               -- Its id there.
  state text,             -- waiting, running or exhausted.
  position bigint,        -- The order in which they would run.
  payload json,           -- Only of one that waits.
  key text,
  priority integer,       -- In our direction.
  run_at timestamptz,
  created_at timestamptz,
  retries integer,        -- Those that are left after its next attempt.
  timeout_ms float8,
  series text,            -- Jobs that share one run one at a time.
  obstacle text,          -- Why it cannot move, if the source knows of a reason.
  quirks text[]           -- What it has that a job here lacks.
`;

export async function columnsOf(sql: Queryable, schema: string, table: string): Promise<string[]> {
  const rows = await sql<{ name: string }[]>`
    select attname as name from pg_attribute a join pg_class c on c.oid = attrelid join pg_namespace n on n.oid = relnamespace
    where nspname = ${schema} and relname = ${table} and attnum > 0 and not attisdropped`;
  return rows.map(({ name }) => name);
}

export interface Versions {
  /** The table and column that hold the version. */
  table: string;
  column: string;
  least: number;
  most: number;
  /** The package's releases that have these. */
  releases: string;
}

/** Refuses a schema that is missing, or whose tables may mean something else than we take them to. */
export async function readVersion(
  sql: Queryable,
  { name, schema }: Pick<Source, "name" | "schema">,
  { table, column, least, most, releases }: Versions,
): Promise<number> {
  if (!(await columnsOf(sql, schema, table)).includes(column)) {
    const message = `This database has no tables of ${name} in a schema "${schema}". If they are in another, name it with --schema.`;
    throw new SignalboxError("not_found", message);
  }
  const [{ found }] = await sql<[{ found: string | null }]>`
    select max(${sql(column)})::text as found from ${sql(schema)}.${sql(table)}`;
  const version = Number(found ?? NaN);
  if (version >= least && version <= most) return version;
  const remedy = version < least ? `Upgrade ${name} first` : "Upgrade Signalbox first";
  throw new SignalboxError(
    "conflict",
    `The schema "${schema}" of ${name} is at version ${found ?? "none"}, which is unknown here, so nothing was moved. Versions ${least} to ${most} are known, those of ${name} ${releases}. ${remedy}.`,
  );
}
