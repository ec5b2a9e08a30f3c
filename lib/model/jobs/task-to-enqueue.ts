import type { AnyTask } from "./task";

/**
 * What an enqueue needs of a task. The handler's `ctx` is left out, so that a task fits a client of another package or
 * release, whose declarations are another copy.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- as in AnyTask
export type TaskToEnqueue<Input = any> = Pick<AnyTask<Input>, "name" | "queue" | "priority" | "payload"> &
  ({ run(...input: never[]): unknown } | { http: object });
