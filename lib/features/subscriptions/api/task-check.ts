import type { Queryable } from "../../../../db/connection";
import { analystOf } from "../../../../db/scope";
import { readCatalogue } from "../../../config/catalogue";
import type { TaskSettings } from "../../../model/config/settings";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { describeUnknown } from "../../../server/find-named";
import { readSavedReports } from "../../reports";
import type { TaskChecks } from "../csv/plan-row";
import { remembered } from "../model/remembered";
import { noSuchReport, readReportNames } from "../ownership/analyst-rules";
import { listParamsFault, needsParamsCheck, paramsCheck, withNoneRequired } from "../saving/check-params";

/** The checks of a task's name and of its params, by what nodes have ever published. An analyst knows only reports. */
export async function readTaskChecks(sql: Queryable): Promise<TaskChecks> {
  const [catalogue, saved] = await Promise.all([readCatalogue(sql), readSavedReports(sql)]);
  const tasks = new Map<string, Pick<TaskSettings, "payloadSchema">>(
    [...catalogue.tasks].filter(([name]) => !isBuiltInTask(name)),
  );
  for (const { name, paramsSchema } of saved) tasks.set(name, { payloadSchema: paramsSchema ?? undefined });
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
    checkListParams: (change) => listParamsFault(change, checkOf),
  };
}
