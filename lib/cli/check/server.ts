import type { Sql } from "../../../db/connection";
import { misfit, readApplied, readMigrations } from "../../../db/migrations";
import { serverFault } from "../../../db/migrator";
import { counted } from "../../model/text/words";
import { remarksOn, type Remark } from "../toolkit/checks";

interface Rights {
  role: string;
  database: string;
  hasSchema: boolean;
  mayCreateSchema: boolean;
  mayUseSchema: boolean;
  /** Those of our tables that the role does not own. */
  foreign: string[];
}

async function rightsProblems(sql: Sql): Promise<{ role: string; problems: string[] }> {
  const [rights] = await sql<[Rights]>`
    select quote_ident(current_user) as role, quote_ident(current_database()) as database,
      n.oid is not null as "hasSchema", has_database_privilege(current_database(), 'create') as "mayCreateSchema",
      has_schema_privilege(n.oid, 'usage') and has_schema_privilege(n.oid, 'create') as "mayUseSchema",
      to_json(array(select distinct pg_get_userbyid(relowner) from pg_class
                    where relnamespace = n.oid and not pg_has_role(relowner, 'usage'))) as foreign
    from (select) one left join pg_namespace n on n.nspname = 'signalbox'`;
  const { role, database, hasSchema, foreign } = rights;
  const problems = [
    !hasSchema &&
      !rights.mayCreateSchema &&
      `The role ${role} lacks the CREATE privilege on the database ${database}. Have its owner run: create schema signalbox authorization ${role}`,
    hasSchema &&
      !rights.mayUseSchema &&
      `The role ${role} lacks a privilege on the schema signalbox. Have its owner run: grant usage, create on schema signalbox to ${role}`,
    foreign.length > 0 &&
      `The tables of the schema signalbox belong to ${foreign.join(", ")}. A node makes and drops partitions, which takes an owner's privileges: connect as that role, or make ${role} a member of it.`,
  ];
  return { role, problems: problems.filter((problem) => problem !== false) };
}

/** `hasTables` says whether there are tables of ours that this release can read. */
export async function checkServer(sql: Sql): Promise<{ remarks: Remark[]; hasTables: boolean }> {
  const { role, problems } = await rightsProblems(sql);
  const privileges = remarksOn("privileges", { problems, ok: `The role ${role} has what the engine needs` });
  const known = readMigrations();
  const applied = problems.length ? undefined : ((await readApplied(sql)) ?? []);
  const fault = (await serverFault(sql)) ?? (applied && misfit(known, applied)?.message);
  const pending = Math.max(0, known.length - (applied?.length ?? 0));
  const [{ version, isDurable }] = await sql<[{ version: string; isDurable: boolean }]>`
    select split_part(current_setting('server_version'), ' ', 1) as version,
      current_setting('fsync') = 'on' and current_setting('synchronous_commit') <> 'off' as "isDurable"`;
  const schema = pending
    ? `${counted(pending, "migration")} will be applied at the next start`
    : "the schema is up to date";
  const database = remarksOn("database", {
    problems: fault ? [`This database cannot be used: ${fault}`] : [],
    warnings: isDurable
      ? []
      : ["fsync or synchronous_commit is off, so a crash of the server can lose committed jobs"],
    ok: `PostgreSQL ${version}${applied ? `; ${schema}` : ""}`,
  });
  return { remarks: [...database, ...privileges], hasTables: !fault && Boolean(applied?.length) };
}
