// `signalbox/testing`: for the tests of an application.
export type { FakeStep } from "../features/steps";
export type { TurnRequest } from "../model/jobs/task";
export { fakeContext, type FakeContext, type FakeOptions, type Recorded } from "./fake-context";
export { runTask, type RunOptions, type TaskRun } from "./run-task";
export {
  createTestBox,
  type DrainOptions,
  type EnqueuedJob,
  type TestBox,
  type TestBoxOptions,
} from "./test-box";
