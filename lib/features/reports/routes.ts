import * as z from "zod";
import { nameParamsSchema, pageOf, pageQuerySchema } from "../../model/api/common";
import { refuseRoundedParams } from "../../server/http/refuse-rounded";
import { decodeCursor, toPage } from "../../server/paging";
import { route } from "../../server/route";
import { getReport, listReports } from "./list-reports";
import {
  previewRequestSchema,
  previewSchema,
  reportDetailSchema,
  reportEditSchema,
  reportInputSchema,
  reportListQuerySchema,
  reportListSchema,
  restoreSchema,
  versionSchema,
} from "./model/api";
import { previewDraft, previewRows } from "./preview/preview-rows";
import { createReport, deleteReport, editReport, getSaved, restoreVersion } from "./saved/edit-saved";
import { selectVersions } from "./saved/read-saved";

const reading = { method: "GET", role: "viewer", analysts: true } as const;
const managing = { role: "operator", analysts: true } as const;
const ofOne = { params: nameParamsSchema, reply: reportDetailSchema };

export const routes = [
  route({
    ...reading,
    path: "/reports",
    summary: "List reports, and say whether saved ones are on",
    description: "It lists saved reports, the config's `reports`, and tasks with `report: true`.",
    query: reportListQuerySchema,
    reply: reportListSchema,
    handle: ({ sql, query }) => listReports(sql, query),
  }),
  route({
    ...reading,
    path: "/reports/:name",
    summary: "Read a report",
    description: "A saved report also has its `sql` and `params`.",
    ...ofOne,
    handle: ({ sql, params }) => getReport(sql, params.name),
  }),
  route({
    ...reading,
    path: "/reports/:name/versions",
    summary: "List a saved report's versions, the newest first",
    params: nameParamsSchema,
    query: pageQuerySchema,
    reply: pageOf(versionSchema),
    async handle({ sql, params, query: { cursor, limit } }) {
      const { id, version: newest } = await getSaved(sql, params.name);
      const below = decodeCursor(z.int32(), cursor) ?? newest + 1;
      const rest = sql`
        where r.id = ${id}::bigint and v.version < ${below}::integer order by v.version desc limit ${limit + 1}::integer`;
      return toPage(
        await selectVersions(sql, rest),
        limit,
        ({ version }) => version,
        ({ id: _id, ...version }) => version,
      );
    },
  }),
  route({
    ...managing,
    method: "POST",
    path: "/reports",
    summary: "Save a new report",
    audit: "report.create",
    body: reportInputSchema,
    reply: reportDetailSchema,
    status: 201,
    handle(call) {
      refuseRoundedParams(call.bytes);
      return createReport(call, call.body);
    },
  }),
  route({
    ...managing,
    method: "POST",
    path: "/reports/preview",
    summary: "Have a worker run a report, or SQL that is not saved yet, and give its first rows",
    audit: "report.preview",
    body: previewRequestSchema,
    reply: previewSchema,
    async handle({ sql, body: { task = "", draft, ...options }, bytes, audit, signal }) {
      refuseRoundedParams(bytes);
      // First, since SQL that fails has run too.
      await audit(sql, { target: task || null, detail: draft && { sql: draft.sql } });
      return draft
        ? previewDraft(sql, { draft, ...options }, signal)
        : previewRows(sql, { task, ...options }, signal);
    },
  }),
  route({
    ...managing,
    method: "PATCH",
    path: "/reports/:name",
    summary: "Save a new version of a report. Its subscriptions follow a new name",
    audit: "report.update",
    body: reportEditSchema,
    ...ofOne,
    handle(call) {
      refuseRoundedParams(call.bytes);
      return editReport(call, call.params.name, call.body);
    },
  }),
  route({
    ...managing,
    method: "POST",
    path: "/reports/:name/restore",
    summary: "Save an earlier version of a report as its newest",
    audit: "report.restore",
    body: restoreSchema,
    ...ofOne,
    handle: (call) => restoreVersion(call, call.params.name, call.body),
  }),
  route({
    ...managing,
    method: "DELETE",
    path: "/reports/:name",
    summary: "Delete a saved report that no subscription uses",
    description: "Its versions go with it.",
    audit: "report.delete",
    params: nameParamsSchema,
    handle: (call) => deleteReport(call, call.params.name),
  }),
];
