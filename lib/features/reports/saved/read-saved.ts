import type { Fragment } from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Version } from "../model/api";

export type Saved = Version & { id: string };

type Row = Omit<Saved, "saved"> & { by: string; at: Date };

/** `rest` follows the reports `r` joined to their versions `v`. */
export async function selectVersions(sql: Queryable, rest: Fragment): Promise<Saved[]> {
  const rows = await sql<Row[]>`
    select r.id, v.version, v.name, v.description, v.sql, v.params, v.note, v.saved_by as by, v.saved_at as at
    from signalbox.saved_report r join signalbox.report_version v on v.report_id = r.id ${rest}`;
  return rows.map(({ by, at, ...row }) => ({ ...row, saved: { by, at: at.toISOString() } }));
}

export async function findSaved(sql: Queryable, name: string): Promise<Saved | undefined> {
  return (await selectVersions(sql, sql`where v.version = r.version and r.name = ${name}::text`))[0];
}
