import * as detail from "./model/job-detail";
import { jobSummarySchema } from "./model/jobs";

export const namedSchemas = {
  Attempt: detail.attemptSchema,
  Frame: detail.frameSchema,
  Job: detail.jobSchema,
  JobError: detail.jobErrorSchema,
  JobSummary: jobSummarySchema,
  Progress: detail.progressSchema,
  Stack: detail.stackSchema,
  WaitingFor: detail.waitingForSchema,
};
