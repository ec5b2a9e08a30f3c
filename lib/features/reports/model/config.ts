import type { StandardSchemaV1 } from "@standard-schema/spec";
import * as z from "zod";
import { variableSchema } from "../../../destinations/webhook/model/secret";
import { checkList, type Placement } from "../../../model/config/config";
import { toPayloadSchema, type JsonSchema } from "../../../model/config/payload-schema";
import { DEFAULT_RETRIES, taskSettingsShape, type TaskSettings } from "../../../model/config/settings";
import { isBuiltInTask } from "../../../model/jobs/built-in";
import { durationMs, nameSchema, strictObject, textSchema, wholeNumber } from "../../../model/validate";
import { namesOf } from "./param-names";
import { atLine, statementProblem, unusedProblem } from "./statement";
import { PREVIEW_TASK, SAVED_TASK } from "./tasks";

// Each is both a queue and a pool, so that a slow query holds up no other kind of job.
const CONFIG_REPORTS = "sql-reports";
export const SAVED_REPORTS = "saved-reports";
export const PREVIEWS = "report-previews";

/** Across all nodes. */
const PREVIEWS_AT_ONCE = 4;
export const PREVIEW_MS = 2 * 60_000;
/** A job's own timeout is only for one that the query's has failed to end. */
const SPARE_MS = 30_000;

export const reportNameSchema = nameSchema.refine(
  (name) => !isBuiltInTask(name),
  'names that start with "signalbox." are reserved',
);
export const sqlSchema = textSchema.max(100_000, "is longer than the limit of 100,000 characters");
export const descriptionSchema = textSchema.max(2000, "is longer than the limit of 2,000 characters");

function publishedSchema(params: StandardSchemaV1 | undefined): JsonSchema | undefined {
  const schema = params ? toPayloadSchema(params) : { type: "object", properties: {} };
  return schema && namesOf(params) ? { ...schema, additionalProperties: false } : schema;
}

const { priority, retries, timeout, backoff, concurrency } = taskSettingsShape;

const reportSchema = strictObject({
  /** Subscriptions give this name as their `task`, so no task may have it. */
  name: reportNameSchema,
  /** What the report shows, for those who subscribe to it. */
  description: descriptionSchema.optional(),
  /**
   * One query, with `:name` for a parameter. It runs read-only on `ctx.sql`. `signalbox check` has PostgreSQL plan
   * it.
   */
  sql: sqlSchema,
  /**
   * A Standard Schema of its parameters. Its keys must be exactly those that the SQL names.
   * @takes schema
   */
  params: z
    .custom<StandardSchemaV1>(
      (value) => "~standard" in Object(value),
      "expected a Standard Schema, such as z.object({ region: z.string() })",
    )
    .optional(),
  /** The queue of its jobs. The default one has a pool of 4 workers. */
  queue: nameSchema.default(CONFIG_REPORTS),
  priority,
  /** How many times a failed job is tried again. A fault in the SQL itself is not retried. */
  retries,
  timeout,
  backoff,
  /**
   * How many of its jobs may run at once, across all nodes.
   * @default no limit
   */
  concurrency,
})
  .superRefine(({ sql, params }, context) => {
    const problem = statementProblem(sql, namesOf(params));
    if (problem) context.addIssue({ code: "custom", path: ["sql"], message: atLine(problem) });
    const unused = !problem && unusedProblem(sql, namesOf(params) ?? []);
    if (unused) context.addIssue({ code: "custom", path: ["params"], message: unused });
  })
  // A worker takes the schema itself from the config as it was written.
  .transform(({ params, ...report }) => ({
    ...report,
    paramNames: namesOf(params),
    payloadSchema: publishedSchema(params),
  }));
export type WrittenReport = z.input<typeof reportSchema>;

const savedReportsSchema = strictObject({
  /** The URL of the restricted role that their SQL runs as: `{ env: "REPORTS_URL" }`, or the URL itself. */
  databaseUrl: z.union([z.string(), variableSchema], { error: 'expected { env: "REPORTS_URL" }, or a URL' }),
  /** For the query and the writing of its file. A preview has at most 2 minutes. */
  timeout: durationMs("100ms", "1d").prefault("5m"),
  /** How many saved reports may run at once, across all nodes. One report may take all but one of these places. */
  concurrency: wholeNumber(1, 256).default(4),
});
export type SavedReportsSettings = z.output<typeof savedReportsSchema>;

export interface Listed {
  reports: z.output<typeof reportSchema>[];
  savedReports?: SavedReportsSettings | undefined;
  tasks: TaskSettings[];
}

export function hasReports({ reports, savedReports, tasks }: Listed): boolean {
  return reports.length > 0 || savedReports !== undefined || tasks.some(({ report }) => report);
}

function check(config: Listed, context: z.RefinementCtx): void {
  checkList(config, "reports", context);
  config.reports.forEach(({ name }, index) => {
    if (config.tasks.some((task) => task.name === name))
      context.addIssue({
        code: "custom",
        path: ["reports", index, "name"],
        message: `"${name}" is a task's name`,
      });
  });
}

function tasks(config: Listed): TaskSettings[] {
  const { reports, savedReports } = config;
  const builtIn = { priority: 0, backoff: { base: 5000, max: 600_000, factor: 4 } };
  const all: TaskSettings[] = reports.map(({ sql: _sql, paramNames: _names, ...settings }) => ({
    ...settings,
    report: true,
    isSql: true,
  }));
  if (savedReports) {
    all.push({
      ...builtIn,
      name: SAVED_TASK,
      queue: SAVED_REPORTS,
      retries: DEFAULT_RETRIES,
      timeout: savedReports.timeout + SPARE_MS,
      // One place is always left for the other reports.
      concurrency: Math.max(1, savedReports.concurrency - 1),
      concurrencyKey: "report",
    });
  }
  if (hasReports(config))
    all.push({ ...builtIn, name: PREVIEW_TASK, queue: PREVIEWS, retries: 0, timeout: PREVIEW_MS + SPARE_MS });
  return all;
}

function placement(config: Listed): Placement {
  const all: Required<Placement> = { pools: {}, queues: {} };
  const add = (name: string, workers: number, limit?: number): void => {
    all.pools[name] = { workers };
    all.queues[name] = { pool: name, ...(limit && { concurrency: limit }) };
  };
  const { reports, savedReports } = config;
  if (reports.some(({ queue }) => queue === CONFIG_REPORTS)) add(CONFIG_REPORTS, 4);
  if (savedReports) add(SAVED_REPORTS, savedReports.concurrency, savedReports.concurrency);
  if (hasReports(config)) add(PREVIEWS, PREVIEWS_AT_ONCE, PREVIEWS_AT_ONCE);
  return all;
}

export const reportsConfig = {
  keys: {
    /** SQL queries that people can subscribe to. */
    reports: z.array(reportSchema).default([]),
    /** Lets analysts write and save SQL reports in the console. Without it, saved reports are off. */
    savedReports: savedReportsSchema.optional(),
  },
  check,
  tasks,
  placement,
};
