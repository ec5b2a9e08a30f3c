// `signalbox/testing`: for the tests of an application.
export type { FakeStep } from "../features/steps/model/fake-step";
export type { TurnRequest } from "../model/jobs/task";
export { fakeContext } from "./fake-context";
export type { FakeContext, FakeOptions, Recorded } from "./fake-types";
export { runTask, type RunOptions, type TaskRun } from "./run-task";
export {
  createTestBox,
  type DrainOptions,
  type EnqueuedJob,
  type TestBox,
  type TestBoxOptions,
} from "./test-box";
