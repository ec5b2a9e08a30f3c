import type { Sql } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import type { Draft, Preview } from "../model/api";
import { savedReportsOff } from "../model/role";
import { PREVIEW_TASK, SAVED_TASK } from "../model/tasks";
import { noSuchReport, readReports } from "../read-reports";
import { readLiveTasks, readSavedStatus } from "../role/status";
import { refuseDraft } from "../saved/refuse-draft";
import { askWorker } from "./ask-worker";
import { refusePaused } from "./refuse-paused";
import type { PreviewRequest } from "./request";

export interface PreviewOptions {
  params?: unknown;
  dueAt?: Date | string | undefined;
  /** As in `ctx.delivery`. */
  scheduledFor?: Date;
  timezone?: string;
  limit: number;
}

const toRequest = ({
  params = {},
  dueAt = new Date(),
  scheduledFor,
  timezone = "UTC",
  limit,
}: PreviewOptions) =>
  ({
    params,
    dueAt: new Date(dueAt).toISOString(),
    scheduledFor: scheduledFor?.toISOString(),
    timezone,
    limit,
  }) as const;

function askForPreview(sql: Sql, request: PreviewRequest, signal?: AbortSignal): Promise<Preview> {
  const name = `Preview of ${"task" in request ? request.task : "a query"}`;
  return askWorker(sql, { task: PREVIEW_TASK, name, request }, signal);
}

/** A role that was unfit is for the worker to refuse, since it may have been mended just now. */
async function refuseWithoutSetting(sql: Sql): Promise<void> {
  if ((await readLiveTasks(sql))?.has(SAVED_TASK)) return;
  throw new SignalboxError("conflict", savedReportsOff((await readSavedStatus(sql)).reason ?? ""));
}

/** The first rows of any report, from a worker. A task without `report: true` is refused, since this runs it. */
export async function previewRows(
  sql: Sql,
  { task, ...options }: PreviewOptions & { task: string },
  signal?: AbortSignal,
): Promise<Preview> {
  const reports = await readReports(sql);
  const report = reports.find(({ name }) => name === task);
  if (!report) throw new SignalboxError("invalid", `task: ${noSuchReport(task, reports)}`);
  if (report.kind === "saved") await refuseWithoutSetting(sql);
  else if (!(await readLiveTasks(sql))?.has(PREVIEW_TASK))
    throw new SignalboxError("unavailable", `No node that has the report "${task}" is running.`);
  await refusePaused(sql, [task]);
  return askForPreview(sql, { task, ...toRequest(options) }, signal);
}

/** The same for SQL that has not been saved. A `trial` gives no rows, and throws if the SQL may not be saved. */
export async function previewDraft(
  sql: Sql,
  { draft, trial, ...options }: PreviewOptions & { draft: Draft; trial?: boolean },
  signal?: AbortSignal,
): Promise<Preview> {
  await refuseWithoutSetting(sql);
  refuseDraft(draft);
  return askForPreview(sql, { draft, trial, ...toRequest(options) }, signal);
}
