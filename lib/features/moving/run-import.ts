import { transaction, type Sql } from "../../../db/connection";
import { errorCode } from "../../../db/faults";
import type { Work } from "../../cli/toolkit/command";
import { confirm } from "../../cli/toolkit/confirm";
import type { ConfigFlags } from "../../cli/toolkit/flags";
import { readCatalogue } from "../../config/catalogue";
import { findConfig } from "../../config/find-config";
import { loadConfig } from "../../config/load";
import type { TaskSettings } from "../../model/config/settings";
import { messageOf, SignalboxError } from "../../model/errors";
import { isBuiltInTask } from "../../model/jobs/built-in";
import { didYouMean } from "../../model/text/suggest";
import { counted } from "../../model/text/words";
import { printable } from "../../runtime/printable";
import { writeAudit } from "../../server/audit/write-audit";
import { readCrontab } from "./crontab";
import { openGraphileWorker } from "./graphile-worker";
import { moveJobs } from "./move-jobs";
import { openPgBoss } from "./pg-boss";
import { planMove, type Wanted } from "./plan-move";
import { printSchedules } from "./print-schedules";
import { reportLines, reportPlan, total, type ImportReport, type JobsReport } from "./report";
import type { Source, SourceName } from "./source";

export interface ImportFlags extends ConfigFlags {
  schema?: string;
  task?: string[];
  crontab?: string;
  dryRun?: boolean;
  yes?: boolean;
}

const INSUFFICIENT_PRIVILEGE = "42501";

/** Those that a node has published, and those of a config that has yet to be deployed. */
async function readTasks(
  sql: Sql,
  declared: readonly TaskSettings[],
): Promise<(TaskSettings & { paused?: boolean })[]> {
  const { tasks } = await readCatalogue(sql);
  return [...tasks.values(), ...declared.filter(({ name }) => !tasks.has(name))].filter(
    ({ name }) => !isBuiltInTask(name),
  );
}

function choose(known: string[], named: string[] | undefined): string[] {
  const unknown = named?.find((name) => !known.includes(name));
  if (unknown === undefined) return named ?? known;
  throw new SignalboxError("invalid", `--task: no task is named "${unknown}".${didYouMean(unknown, known)}`);
}

function preview(sql: Sql, source: Source, wanted: Wanted): Promise<JobsReport> {
  return transaction(sql, async (tx) => {
    await planMove(tx, source, wanted, false);
    return reportPlan(tx, source);
  });
}

function move(sql: Sql, source: Source, wanted: Wanted, actor: string): Promise<JobsReport> {
  return transaction(sql, async (tx) => {
    await planMove(tx, source, wanted, true);
    const report = await reportPlan(tx, source);
    const [moved, left] = [total(report.moves), total(report.stays)];
    if (moved === 0) return report;
    await moveJobs(tx, source);
    const message = `Moved ${counted(moved, "job")} from ${source.name}, and left ${counted(left, "job")} there`;
    const byTask = Object.fromEntries(report.moves.map(({ task, jobs }) => [task, jobs]));
    await writeAudit(tx, { actor, action: "job.import", detail: { message, schema: source.schema, byTask } });
    return report;
  });
}

function explainRefusal(from: SourceName, error: unknown): never {
  if (errorCode(error) !== INSUFFICIENT_PRIVILEGE) throw error;
  const remedy = `Connect as the owner of the tables of ${from}, with the right to make temporary tables`;
  throw new SignalboxError("forbidden", `Nothing was moved: ${messageOf(error)}. ${remedy}.`);
}

/** Reads the files, and returns what to do once the database is open. */
export async function prepareImport(from: SourceName, flags: ImportFlags): Promise<Work<[]>> {
  const { schema, dryRun = false, yes } = flags;
  if (from === "pg-boss" && flags.crontab)
    throw new SignalboxError(
      "invalid",
      "--crontab is for graphile-worker. pg-boss keeps its schedules in the database.",
    );
  const crontab = from === "graphile-worker" ? readCrontab(flags.crontab) : [];
  const path = flags.config ?? findConfig();
  const declared = path ? (await loadConfig(path)).data.tasks : [];

  const work: Work<[]> = async ({ sql, actor, printReply }) => {
    const tasks = await readTasks(sql, declared);
    const names = tasks.map(({ name }) => name);
    const wanted = { tasks, chosen: choose(names, flags.task) };
    const pausedHere = tasks.flatMap(({ name, paused }) => (paused ? name : []));
    const source = await (from === "pg-boss"
      ? openPgBoss(sql, { schema, pausedHere })
      : openGraphileWorker(sql, { schema, crontab }));
    const { schedules, remarks } = await source.readSchedules(sql);
    const about = { from, schema: source.schema, version: source.version };
    const config = { schedules: printSchedules(schedules, new Set(names)), remarks };

    let createdBy: string | undefined;
    if (dryRun || !yes) {
      const planned: ImportReport = {
        ...about,
        dryRun: true,
        ...(await preview(sql, source, wanted)),
        ...config,
      };
      if (dryRun || planned.moves.length === 0) return printReply(planned, reportLines);
      await confirm(reportLines(planned).map(printable).join("\n"), flags);
      createdBy = planned.at;
    }
    const moved = await move(sql, source, { ...wanted, createdBy }, actor);
    printReply({ ...about, dryRun: false, ...moved, ...config }, reportLines);
  };
  return (context) => work(context).catch((error: unknown) => explainRefusal(from, error));
}
