import { SignalboxError } from "../../../model/errors";
import { checkPayload } from "../../../model/jobs/check-payload";
import type { JobRequest } from "../../../model/jobs/job-request";
import type { CallerTransaction, EnqueueOptions } from "../../../model/jobs/task";
import type { TaskToEnqueue } from "../../../model/jobs/task-to-enqueue";
import { toJsonText } from "../../../model/text/json-text";
import { enqueueJobs } from "./enqueue";

export type TaskRequest = Omit<EnqueueOptions, "tx"> & { task: TaskToEnqueue | string; payload?: unknown };

/** Enqueues by task or by name. A task that is given whole brings its schema, its queue and its priority. */
export async function enqueueTasks(
  sql: CallerTransaction,
  requests: readonly TaskRequest[],
): Promise<string[]> {
  if (!Array.isArray(requests)) throw new SignalboxError("invalid", "jobs: expected an array");
  const jobs: JobRequest[] = [];
  for (const [index, request] of (requests as readonly TaskRequest[]).entries()) {
    const task = request?.task;
    if (typeof task !== "object" || task === null) {
      jobs.push(request as JobRequest);
      continue;
    }
    if (task.payload) {
      // Checked as the worker will see it, after its trip through JSON.
      const field = requests.length > 1 ? `jobs[${index}].payload` : "payload";
      const { payload = {} } = request;
      await checkPayload(task.payload, JSON.parse(toJsonText(payload, field, true)), field);
    }
    jobs.push({
      ...request,
      task: task.name,
      queue: request.queue ?? task.queue,
      priority: request.priority ?? task.priority,
    });
  }
  return enqueueJobs(sql, jobs);
}

export async function enqueueTask(
  sql: CallerTransaction,
  task: TaskToEnqueue | string,
  payload: unknown,
  { tx, ...options }: EnqueueOptions = {},
): Promise<string> {
  const [id] = await enqueueTasks(tx ?? sql, [{ ...options, task, payload }]);
  return id as string;
}
