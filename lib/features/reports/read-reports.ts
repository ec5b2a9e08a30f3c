import type { Fragment } from "postgres";
import type { Queryable } from "../../../db/connection";
import { NUMBERS_AS_TEXT, type JsonSchema } from "../../model/config/payload-schema";
import type { TaskSettings } from "../../model/config/settings";
import { didYouMean } from "../../model/text/suggest";
import type { Report } from "./model/api";
import { toParamsSchema, type Param } from "./model/params";
import { readLiveTasks } from "./role/status";

type SavedRow = Pick<Report, "name" | "description" | "version"> & { params: Param[]; by: string; at: Date };

async function readSaved(sql: Queryable, where: Fragment): Promise<Report[]> {
  const rows = await sql<SavedRow[]>`
    select r.name, v.description, v.version, v.params, v.saved_by as by, v.saved_at as at
    from signalbox.saved_report r join signalbox.report_version v on (v.report_id, v.version) = (r.id, r.version) ${where}`;
  return rows.map(({ params, by, at, ...row }) => ({
    ...row,
    kind: "saved",
    paramsSchema: toParamsSchema(params),
    saved: { by, at: at.toISOString() },
  }));
}

export const readSavedReports = (sql: Queryable): Promise<Report[]> => readSaved(sql, sql``);

/** By name. While any node is live, a report that has left the config is left out. */
export async function readReports(sql: Queryable): Promise<Report[]> {
  const [saved, live, published] = await Promise.all([
    readSavedReports(sql),
    readLiveTasks(sql),
    sql<{ settings: TaskSettings }[]>`
      select settings from signalbox.catalogue where kind = 'task' and settings -> 'report' = 'true'`,
  ]);
  const declared = published
    .filter(({ settings }) => live?.has(settings.name) ?? true)
    .map(({ settings: { name, isSql, description = "", payloadSchema = null } }): Report => {
      const kind = isSql ? "config" : "task";
      return { name, kind, description, paramsSchema: payloadSchema, version: null, saved: null };
    });
  return [...saved, ...declared].sort((a, b) => a.name.localeCompare(b.name, "en"));
}

export interface TaskTraits {
  /** The JSON Schema of its params, if it has one. */
  schema: JsonSchema | undefined;
  isSql: boolean;
}

/** Of any report or task. */
export async function readTraits(sql: Queryable, name: string): Promise<TaskTraits> {
  const [saved] = await readSaved(sql, sql`where r.name = ${name}::text`);
  if (saved) return { schema: { ...saved.paramsSchema, [NUMBERS_AS_TEXT]: true }, isSql: true };
  const [published] = await sql<{ settings: TaskSettings }[]>`
    select settings from signalbox.catalogue where kind = 'task' and name = ${name}::text`;
  return {
    schema: published?.settings.payloadSchema ?? undefined,
    isSql: published?.settings.isSql ?? false,
  };
}

export function noSuchReport(name: string, reports: readonly Report[]): string {
  return `There is no report "${name}".${didYouMean(
    name,
    reports.map((report) => report.name),
  )}`;
}
