import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { SignalboxError } from "../../../model/errors";
import { SAVED_TASK } from "../model/tasks";

/**
 * A preview, a dry run and a test run a report inside a job of their own, which the report's pause would not hold. Each
 * name is a task's or a saved report's.
 */
export async function refusePaused(sql: Queryable, names: readonly string[]): Promise<void> {
  const { tasks, queues } = await readCatalogue(sql);
  for (const name of names) {
    const settings = tasks.get(name) ?? tasks.get(SAVED_TASK);
    if (settings && (settings.paused || queues.get(settings.queue)?.paused))
      throw new SignalboxError("conflict", `"${name}" or its queue is paused, so it cannot be run now.`);
  }
}
