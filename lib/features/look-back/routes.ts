import { nameParamsSchema } from "../../model/api/common";
import { route } from "../../server/route";
import { findRangeJobs } from "./find-range-jobs";
import { getLookBack, getSeries, getTaskTrend } from "./get-look-back";
import { getMarkers } from "./get-markers";
import {
  lookBackQuerySchema,
  lookBackSchema,
  markersSchema,
  rangeJobsQuerySchema,
  rangeJobsSchema,
  rangeQuerySchema,
  taskTrendSchema,
} from "./model/api";
import { seriesQuerySchema, seriesSchema } from "./model/series";

export const routes = [
  route({
    method: "GET",
    path: "/series",
    summary: "Read throughput and queue age over time",
    role: "viewer",
    query: seriesQuerySchema,
    reply: seriesSchema,
    handle: ({ sql, query }) => getSeries(sql, query),
  }),
  route({
    method: "GET",
    path: "/look-back",
    summary: "Read who held the workers, the queue ages and each task's figures over a time range",
    role: "viewer",
    query: lookBackQuerySchema,
    reply: lookBackSchema,
    handle: ({ sql, query }) => getLookBack(sql, query),
  }),
  route({
    method: "GET",
    path: "/look-back/markers",
    summary: "List the findings, deploys and operators' actions of a time range",
    description: "It has the latest 200 of each `type`.",
    role: "viewer",
    query: rangeQuerySchema,
    reply: markersSchema,
    handle: ({ sql, query }) => getMarkers(sql, query),
  }),
  route({
    method: "GET",
    path: "/look-back/jobs",
    summary: "Find the view that lists the jobs which a task or rule ran in a time range",
    role: "viewer",
    query: rangeJobsQuerySchema,
    reply: rangeJobsSchema,
    handle: ({ sql, query }) => findRangeJobs(sql, query),
  }),
  route({
    method: "GET",
    path: "/look-back/tasks/:name",
    summary: "Read one task's trend over a time range",
    description: "It has the task's counts, percentiles and workers at each step.",
    role: "viewer",
    params: nameParamsSchema,
    query: lookBackQuerySchema,
    reply: taskTrendSchema,
    handle: ({ sql, params, query }) => getTaskTrend(sql, params.name, query),
  }),
];
