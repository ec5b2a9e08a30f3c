import * as z from "zod";
import { receiveCallback, requestProfile, runNow, setPriority } from "../../engine/store";
import { idParamsSchema } from "../../model/api/common";
import { jobRequestSchema } from "../../model/jobs/job-request";
import { profileRequestSchema, profileSchema } from "../../model/jobs/profile";
import { LIMITS } from "../../model/limits";
import { toJsonText } from "../../model/text/json-text";
import { loadParts } from "../../runtime/feature";
import { sentPayload, sentPayloads } from "../../server/http/sent-json";
import { refuseStaleEdit } from "../../server/refuse-stale-edit";
import { route } from "../../server/route";
import { changeWaitingJob, rerunJob, stopJob } from "./act-on-job";
import { enqueueKnown } from "./enqueue-known";
import { loadJobSteps } from "./job-steps";
import {
  callbackReplySchema,
  enqueuedSchema,
  jobBatchSchema,
  jobIdSchema,
  jobIdsSchema,
  jobPatchSchema,
  jobRerunSchema,
  jobStateSchema,
  jobStopSchema,
  rerunPreviewSchema,
  rerunStepsSchema,
} from "./model/jobs";
import { previewRerun } from "./rerun/preview";

const onJob = { method: "POST", role: "operator", params: idParamsSchema } as const;

export const jobActionRoutes = [
  route({
    method: "POST",
    path: "/jobs",
    summary: "Enqueue a job",
    description:
      "If an unfinished job has the `key`, no job is added and `id` is that job's. The payload is then stored " +
      "only if the reply says `replaced`. A `traceparent` header works as the field does.",
    role: "enqueue",
    audit: "job.enqueue",
    body: jobRequestSchema,
    reply: enqueuedSchema,
    status: 201,
    async handle({ sql, body, bytes, audit, http }) {
      const { ids, added, replaced } = await enqueueKnown(sql, audit, {
        requests: [body],
        traceparent: http?.request.headers.traceparent,
        payloads: [sentPayload(bytes.toString())],
        fieldName: (_index, field) => field,
      });
      return { id: ids[0] ?? "", added: added > 0, replaced: replaced > 0 };
    },
  }),
  route({
    method: "POST",
    path: "/jobs/batch",
    summary: "Enqueue many jobs, all or none",
    description:
      "The reply's `ids` are in the order of `jobs`. A `traceparent` header works as the field does.",
    role: "enqueue",
    audit: "job.enqueue",
    body: jobBatchSchema,
    maxItems: LIMITS.batchJobs,
    reply: jobIdsSchema,
    status: 201,
    handle: ({ sql, body, bytes, audit, http }) =>
      enqueueKnown(sql, audit, {
        requests: body.jobs,
        traceparent: http?.request.headers.traceparent,
        payloads: sentPayloads(bytes.toString()),
        fieldName: (index, field) => `jobs[${index}].${field}`,
      }),
  }),
  ...(["kill", "cancel"] as const).map((action) =>
    route({
      ...onJob,
      path: `/jobs/:id/${action}`,
      summary: action === "kill" ? "Kill a running job" : "Cancel a waiting job",
      description: "It replies once the job has ended, or after 5 s if its node is slow to answer.",
      audit: `job.${action}`,
      body: jobStopSchema,
      reply: jobStateSchema,
      otherStatuses: { 202: "The request is stored, and the job's node has not answered yet." },
      handle: (call) => stopJob(call, action),
    }),
  ),
  route({
    method: "GET",
    path: "/jobs/:id/rerun",
    summary: "Preview a job's rerun",
    description: "It says what a rerun would do, or why it would be refused.",
    role: "viewer",
    params: idParamsSchema,
    query: rerunStepsSchema,
    reply: rerunPreviewSchema,
    async handle({ sql, params: { id }, query, features }) {
      const preview = await previewRerun(sql, await loadParts(features, "reruns"), id);
      return (
        (preview.possible && (await (await loadJobSteps(features))?.previewRerun(sql, id, query))) || preview
      );
    },
  }),
  route({
    ...onJob,
    path: "/jobs/:id/rerun",
    summary: "Rerun a finished job",
    description:
      "The reply has the `id` of the job to follow. A rerun is refused while another job has its key. Rerunning " +
      "a delivery's job reruns the delivery.",
    audit: "job.rerun",
    body: jobRerunSchema,
    reply: jobIdSchema,
    handle: (call) => rerunJob(call, sentPayload(call.bytes.toString())),
  }),
  route({
    ...onJob,
    path: "/jobs/:id/run-now",
    summary: "Make a scheduled job due now",
    audit: "job.run-now",
    reply: jobStateSchema,
    handle: (call) => changeWaitingJob(call, runNow),
  }),
  route({
    method: "PATCH",
    path: "/jobs/:id",
    summary: "Change a waiting job's priority",
    role: "operator",
    audit: "job.set-priority",
    params: idParamsSchema,
    body: jobPatchSchema,
    reply: jobStateSchema,
    handle: (call) =>
      changeWaitingJob(call, (tx, ids, { priority: before }) => {
        const { priority: after, expected } = call.body;
        if (before !== undefined) refuseStaleEdit(expected, [{ field: "priority", before, after }]);
        return setPriority(tx, ids, after);
      }),
  }),
  route({
    method: "POST",
    path: "/callbacks/:token",
    summary: "Resume the job that waits for a callback",
    description:
      "The body is any JSON, which the job gets as `ctx.resumed.data`. The token in the path is the only " +
      "credential.",
    // The token is the credential.
    role: "public",
    audit: "job.callback",
    params: z.object({ token: z.string() }),
    // The sender may add parameters of its own.
    query: z.object({}),
    body: z.unknown(),
    maxBodyBytes: LIMITS.payloadBytes,
    reply: callbackReplySchema,
    handle({ sql, params, body, bytes, audit }) {
      // It is no operator's action, and the log must not hold tokens.
      audit.skip();
      const checked = toJsonText(body, "The request's body", false);
      return receiveCallback(sql, params.token, new TextDecoder().decode(bytes) || checked);
    },
  }),
  route({
    ...onJob,
    path: "/jobs/:id/profile",
    summary: "Sample a running job, and get a .cpuprofile in its own files and lines",
    audit: "job.profile",
    body: profileRequestSchema,
    reply: profileSchema,
    handle: ({ sql, params, body }) => requestProfile(sql, params.id, body.for),
  }),
];
