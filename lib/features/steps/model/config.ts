import type { TaskSettings } from "../../../model/config/settings";
import { durationMs, strictObject } from "../../../model/validate";
import { UNDO_TASK } from "./step";

/** Of the undo's job, as after a crash. Each step's undo has retries of its own too. */
export const UNDO_RETRIES = 3;

/** Its jobs go to the queue of the job that they undo. */
function undoTask({ tasks }: { tasks: TaskSettings[] }): TaskSettings[] {
  return [
    {
      name: UNDO_TASK,
      queue: "default",
      priority: 0,
      retries: UNDO_RETRIES,
      timeout: Math.max(60_000, ...tasks.map((task) => task.timeout)),
      backoff: { base: 1000, max: 60_000, factor: 2 },
    },
  ];
}

const messagesSchema = strictObject({
  /** How long a message that no job takes is kept. */
  keep: durationMs("1s", "3650d").prefault("7d"),
}).prefault({});

/** How long a message that no job takes is kept. A node of an earlier release publishes no such setting. */
export function keepMs({ messages }: { messages?: { keep: number } }): number {
  return (messages ?? messagesSchema.parse(undefined)).keep;
}

export const stepsConfig = {
  settings: {
    /** The messages that jobs wait for with `ctx.step.receive`. */
    messages: messagesSchema,
  },
  tasks: undoTask,
};
