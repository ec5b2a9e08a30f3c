import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import { SEND_TASK } from "../../../model/config/config";
import { WRITE_TASK } from "../../../model/sync";
import { describeUnknown } from "../../../server/find-named";
import { needsParamsCheck, paramsCheck } from "../saving/check-params";
import type { Change } from "../saving/stored-subscription";

/** Resolves to a function that says what is wrong with a task's name, if the catalogue has never held it. */
export async function readTaskCheck(sql: Queryable): Promise<(task: string) => string | undefined> {
  const { tasks } = await readCatalogue(sql);
  tasks.delete(SEND_TASK);
  tasks.delete(WRITE_TASK);
  return (task) => (tasks.has(task) ? undefined : describeUnknown("task", task, tasks.keys()));
}

/** Resolves to a function that says why a change's task would refuse its params. */
export async function readParamsCheck(sql: Queryable): Promise<(change: Change) => string | undefined> {
  const { tasks } = await readCatalogue(sql);
  const checks = new Map([...tasks].map(([name, task]) => [name, paramsCheck(name, task.payloadSchema)]));
  return (change) =>
    needsParamsCheck(change) ? checks.get(change.settings.task)?.(change.settings.params) : undefined;
}
