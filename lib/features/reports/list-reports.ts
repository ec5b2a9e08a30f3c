import type { Queryable } from "../../../db/connection";
import { SignalboxError } from "../../model/errors";
import { pageByName } from "../../server/paging";
import { type ReportDetail, type ReportList, type ReportListQuery } from "./model/api";
import { noSuchReport, readReports } from "./read-reports";
import { readSavedStatus } from "./role/status";
import { findSaved } from "./saved/read-saved";
import { countUsers } from "./saved/users";

export async function listReports(sql: Queryable, { q = "", ...page }: ReportListQuery): Promise<ReportList> {
  const [reports, counts, savedReports] = await Promise.all([
    readReports(sql),
    countUsers(sql),
    readSavedStatus(sql),
  ]);
  const used = reports
    .filter(({ name, description }) => `${name}\n${description}`.toLowerCase().includes(q.toLowerCase()))
    .map((report) => ({ ...report, subscriptions: counts.get(report.name) ?? 0 }));
  return { ...pageByName(used, page), total: used.length, savedReports };
}

export async function getReport(sql: Queryable, name: string): Promise<ReportDetail> {
  const [reports, counts, saved] = await Promise.all([
    readReports(sql),
    countUsers(sql),
    findSaved(sql, name),
  ]);
  const report = reports.find((each) => each.name === name);
  if (!report) throw new SignalboxError("not_found", noSuchReport(name, reports));
  const subscriptions = counts.get(name) ?? 0;
  if (!saved) return { ...report, subscriptions, sql: null, params: null };
  // All from one read, so that the version is that of the SQL.
  const { id: _id, note: _note, ...version } = saved;
  return { ...report, subscriptions, ...version };
}
