// The part of the library that a config needs. Every worker loads it, so it imports no package.
export { defineConfig, defineTask } from "./define";
export { PermanentError, RetryAfterError, SignalboxError } from "./model/errors";
export { JobFailedError } from "./model/jobs/job-failed-error";
export { WriteError } from "./model/sync";
