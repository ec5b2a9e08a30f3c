import { frameSchema, jobErrorSchema, progressSchema, stackSchema } from "../../model/jobs/evidence";
import { attemptSchema, jobSchema, waitingForSchema } from "../../model/jobs/job";
import { jobSummarySchema } from "./model/jobs";

export const namedSchemas = {
  Attempt: attemptSchema,
  Frame: frameSchema,
  Job: jobSchema,
  JobError: jobErrorSchema,
  JobSummary: jobSummarySchema,
  Progress: progressSchema,
  Stack: stackSchema,
  WaitingFor: waitingForSchema,
};
