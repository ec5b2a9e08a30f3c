import { nameParamsSchema } from "../../model/api/common";
import { route } from "../../server/route";
import { rangeQuerySchema } from "../look-back/model/api";
import { taskReportSchema } from "./model/task-report";
import { getTaskReport } from "./report/get-task-report";

export const routes = [
  route({
    method: "GET",
    path: "/tasks/:name",
    summary: "Read a task's figures, errors and releases, and where its time and memory go",
    role: "viewer",
    params: nameParamsSchema,
    query: rangeQuerySchema,
    reply: taskReportSchema,
    handle: ({ sql, params, query }) => getTaskReport(sql, params.name, query),
  }),
];
