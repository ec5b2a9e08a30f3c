import type * as z from "zod";
import { collectorSchema, eventSchema } from "../../features/events/model/api";
import { findingSchema, remedySchema } from "../../features/findings/model/api";
import * as detail from "../../features/jobs/model/job-detail";
import { jobSummarySchema } from "../../features/jobs/model/jobs";
import { nodeSchema, poolSchema } from "../../features/nodes/model/nodes";
import { workerStatusSchema } from "../../features/nodes/model/workers";
import { queueSchema } from "../../features/queues/model/queues";
import { taskSchema } from "../../features/queues/model/tasks";
import { ruleViewSchema } from "../../features/rules/model/api";
import { deliverySchema } from "../../features/subscriptions/model/deliveries";
import { subscriptionSchema } from "../../features/subscriptions/model/subscriptions";
import { changeSchema, countSchema, errorReplySchema } from "../../model/api/common";
import { auditEntrySchema } from "../audit/model";
import { bulkPreviewSchema, bulkSchema } from "../bulk/model/api";

/** The parts of replies that a generated client should have a type for. Any other is written out where it is used. */
export const NAMED_SCHEMAS: Record<string, z.ZodType> = {
  Attempt: detail.attemptSchema,
  AuditEntry: auditEntrySchema,
  Bulk: bulkSchema,
  BulkPreview: bulkPreviewSchema,
  Change: changeSchema,
  Collector: collectorSchema,
  Count: countSchema,
  Delivery: deliverySchema,
  ErrorReply: errorReplySchema,
  Event: eventSchema,
  Finding: findingSchema,
  Frame: detail.frameSchema,
  Job: detail.jobSchema,
  JobError: detail.jobErrorSchema,
  JobSummary: jobSummarySchema,
  Node: nodeSchema,
  Pool: poolSchema,
  Progress: detail.progressSchema,
  Queue: queueSchema,
  Remedy: remedySchema,
  Rule: ruleViewSchema,
  Stack: detail.stackSchema,
  Subscription: subscriptionSchema,
  Task: taskSchema,
  WaitingFor: detail.waitingForSchema,
  Worker: workerStatusSchema,
};
