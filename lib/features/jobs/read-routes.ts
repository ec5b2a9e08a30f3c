import { readIndexProgress, requestStack } from "../../engine/store";
import { idParamsSchema, pageOf, searchPageOf } from "../../model/api/common";
import { stackSchema } from "../../model/jobs/evidence";
import { jobSchema } from "../../model/jobs/job";
import { loadParts } from "../../runtime/feature";
import { route } from "../../server/route";
import { countJobs } from "./count-jobs";
import { getJobJson } from "./get-job";
import { groupFailures } from "./group-failures";
import { listJobs } from "./list-jobs";
import {
  failureGroupsSchema,
  jobCountsSchema,
  jobFilterSchema,
  jobListQuerySchema,
  jobSummarySchema,
  searchIndexSchema,
} from "./model/jobs";
import { transactionQuerySchema, transactionSchema } from "./model/transactions";
import { listTransactions } from "./transactions/list-transactions";

export const jobReadRoutes = [
  route({
    method: "GET",
    path: "/jobs",
    summary: "List jobs, live and finished",
    description:
      "Each job has a `payloadPreview` of 200 characters, and a `waitingFor` that says why it waits. If the " +
      "`budget` runs out, the page is short or empty, and `searchedTo` is the time of the last job read. Only a " +
      "null `nextCursor` means that there are no more matches.",
    role: "viewer",
    query: jobListQuerySchema,
    reply: searchPageOf(jobSummarySchema),
    handle: ({ sql, query, signal }) => listJobs(sql, query, signal),
  }),
  route({
    method: "GET",
    path: "/jobs/counts",
    summary: "Count the jobs that match a filter",
    description:
      "It counts up to 10,000 jobs of each state, or 5,000 with `q` or `error`. A count is `capped` if there " +
      "are more.",
    role: "viewer",
    query: jobFilterSchema,
    reply: jobCountsSchema,
    handle: ({ sql, query }) => countJobs(sql, query),
  }),
  route({
    method: "GET",
    path: "/jobs/failures",
    summary: "Group failed jobs by their error",
    description: "It groups the latest 5,000 failed jobs by task, step and error.",
    role: "viewer",
    query: jobFilterSchema,
    reply: failureGroupsSchema,
    handle: async ({ sql, query, features }) =>
      groupFailures(sql, await loadParts(features, "reruns"), query),
  }),
  route({
    method: "GET",
    path: "/jobs/search-index",
    summary: "See how far the search index has come",
    role: "viewer",
    reply: searchIndexSchema,
    handle: ({ sql }) => readIndexProgress(sql),
  }),
  route({
    method: "GET",
    path: "/jobs/:id",
    summary: "Read a job with its attempts and its reason for waiting",
    description: "Its `attempts` are listed oldest first.",
    role: "viewer",
    params: idParamsSchema,
    reply: jobSchema,
    handle: async ({ sql, params }) =>
      new Response(await getJobJson(sql, params.id), { headers: { "content-type": "application/json" } }),
  }),
  route({
    method: "GET",
    path: "/jobs/:id/stack",
    summary: "Take a running job's stack",
    description: "The innermost frame comes first.",
    role: "viewer",
    params: idParamsSchema,
    reply: stackSchema,
    handle: ({ sql, params }) => requestStack(sql, params.id),
  }),
  route({
    method: "GET",
    path: "/transactions",
    summary: "List the attempts that are running",
    description:
      "The longest comes first. Each has its current `sql`, and the sessions that block it. A write with sync " +
      "rules has `sync: true`, its `actor`, and the `rule` that it is in.",
    role: "viewer",
    query: transactionQuerySchema,
    reply: pageOf(transactionSchema),
    handle: async ({ sql, query, features }) =>
      listTransactions(sql, query, (await loadParts(features, "syncWrites"))[0]),
  }),
];
