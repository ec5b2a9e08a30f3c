import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { ConfigInput } from "./features/config";
import type { AnyTask, HttpTask, Task } from "./model/jobs/task";

/** Adds types and nothing else. The payload's type comes from the schema, or else from the handler's parameter. */
export function defineTask<const Name extends string, Input, Payload, Result>(
  task: Task<Payload, Result, Name, Input> & { payload: StandardSchemaV1<Input, Payload> },
): Task<Payload, Result, Name, Input>;
export function defineTask<const Name extends string, Payload = unknown, Result = unknown>(
  task: Task<Payload, Result, Name>,
): Task<Payload, Result, Name>;
export function defineTask<const Name extends string, Input = unknown>(
  task: HttpTask<Input, Name>,
): HttpTask<Input, Name>;
export function defineTask(task: AnyTask): AnyTask {
  return task;
}

/** Adds types and nothing else. */
export function defineConfig<const Tasks extends ConfigInput["tasks"]>(
  config: Omit<ConfigInput, "tasks"> & { tasks?: Tasks },
): Omit<ConfigInput, "tasks"> & { tasks?: Tasks } {
  return config;
}
