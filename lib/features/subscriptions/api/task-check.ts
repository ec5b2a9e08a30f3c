import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";
import { readCatalogue } from "../../../config/catalogue";
import { SEND_TASK } from "../../../model/config/config";
import { WRITE_TASK } from "../../../model/sync";
import { describeUnknown } from "../../../server/find-named";
import type { TaskChecks } from "../csv/plan-row";
import { remembered } from "../model/remembered";
import { noSuchReport, readReportNames } from "../ownership/analyst-rules";
import { needsParamsCheck, paramsCheck, withNoneRequired } from "../saving/check-params";

/** The checks of a task's name and of its params, by what nodes have ever published. An analyst knows only reports. */
export async function readTaskChecks(sql: Queryable): Promise<TaskChecks> {
  const { tasks } = await readCatalogue(sql);
  tasks.delete(SEND_TASK);
  tasks.delete(WRITE_TASK);
  const reports = analystOf(sql) ? await readReportNames(sql) : undefined;
  if (reports) for (const name of tasks.keys()) if (!reports.has(name)) tasks.delete(name);
  const unknown = (task: string): string =>
    reports ? noSuchReport(task, reports) : describeUnknown("task", task, tasks.keys());
  const checkOf = remembered((task) => paramsCheck(task, tasks.get(task)?.payloadSchema));
  const rowsCheckOf = remembered((task) =>
    paramsCheck(task, withNoneRequired(tasks.get(task)?.payloadSchema)),
  );
  return {
    checkTask: (task) => (tasks.has(task) ? undefined : unknown(task)),
    checkParams: (change) =>
      needsParamsCheck(change)
        ? (change.settings.forEach ? rowsCheckOf : checkOf)(change.settings.task)(change.settings.params)
        : undefined,
  };
}
