export { createClient } from "./client/create-client";
export type {
  Operator,
  OperatorInput,
  OperatorOptions,
  OperatorReply,
  OperatorRoute,
} from "./client/operator/types";
export type { Client, ClientOptions, PayloadOf } from "./client/types";
export type { ConfigInput as Config } from "./features/config";
export type { RulePayload } from "./features/rules/model/config";
export * from "./declarations";
export type { Expect } from "./model/config/expect";
export type { Duration } from "./model/duration";
export type { Frame, JobError, LogLine, Progress, Stack } from "./model/jobs/evidence";
export type { FanOutCounts, Settled, TargetResult, WorkItem } from "./model/jobs/fan-out";
export type { FanOutOptions } from "./model/jobs/task";
export type { Attempt, Job, WaitingFor } from "./model/jobs/job";
export type { Received, StepInfo, Steps, Stored } from "./model/jobs/steps";
export type { JobState } from "./model/states";
export type { SubscriptionInput as Subscription } from "./features/subscriptions/model/input";
export type { WriteInput, Written } from "./features/sync-rules/model/write";
export type { EnqueueOptions, HttpTask, JobContext, Task } from "./model/jobs/task";
export type { Callback, Continuation, Resumed } from "./model/jobs/task";
