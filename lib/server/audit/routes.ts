import { pageOf } from "../../model/api/common";
import { route } from "../route";
import { listActions, listAudit } from "./list-audit";
import { auditActionSchema, auditEntrySchema, auditQuerySchema } from "./model";

export const auditRoutes = [
  route({
    method: "GET",
    path: "/audit",
    summary: "List the audit log",
    description: "The newest entry comes first.",
    role: "viewer",
    query: auditQuerySchema,
    reply: pageOf(auditEntrySchema),
    handle: ({ sql, query }) => listAudit(sql, query),
  }),
  route({
    method: "GET",
    path: "/audit/actions",
    summary: "List the actions that the audit log holds",
    role: "viewer",
    reply: pageOf(auditActionSchema),
    handle: async ({ sql }) => ({ items: await listActions(sql), nextCursor: null }),
  }),
];
