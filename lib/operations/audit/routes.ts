import { auditEntrySchema, auditQuerySchema } from "../../model/api/audit";
import { pageOf } from "../../model/api/common";
import { route, type Route } from "../route";
import { listAudit } from "./list-audit";

export const auditRoutes: Route[] = [
  route({
    method: "GET",
    path: "/audit",
    summary: "List the audit log",
    role: "viewer",
    query: auditQuerySchema,
    reply: pageOf(auditEntrySchema),
    handle: ({ sql, query }) => listAudit(sql, query),
  }),
];
