import type { Queryable } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import { SEND_TASK } from "../../model/config";
import { WRITE_TASK } from "../../model/sync";
import { describeUnknown } from "../find-named";

/** Resolves to a function that says what is wrong with a task's name, if the catalogue has never held it. */
export async function readTaskCheck(sql: Queryable): Promise<(task: string) => string | undefined> {
  const { tasks } = await readCatalogue(sql);
  tasks.delete(SEND_TASK);
  tasks.delete(WRITE_TASK);
  return (task) => (tasks.has(task) ? undefined : describeUnknown("task", task, tasks.keys()));
}
