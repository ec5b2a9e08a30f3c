import * as z from "zod";
import { changeSchema, searchParam, shortListQuerySchema } from "../../../model/api/common";
import { flagSchema } from "../../../model/config/settings";
import { COLUMN_KINDS } from "../../../model/rows";
import { timezoneProblem } from "../../../model/text/timezone-problem";
import { instantSchema, nameSchema, strictObject, wholeNumber } from "../../../model/validate";
import { descriptionSchema, reportNameSchema, sqlSchema } from "./config";
import { paramsSchema } from "./params";

export const reportSchema = z.object({
  name: z.string(),
  /** Saved in the console, one of the config's `reports`, or a task with `report: true`. */
  kind: z.enum(["saved", "config", "task"]),
  description: z.string(),
  /** JSON Schema. Null unless it has a schema whose library can give one. */
  paramsSchema: z.record(z.string(), z.unknown()).nullable(),
  /** Of a saved report. */
  version: z.number().nullable(),
  saved: changeSchema.nullable(),
});
export type Report = z.infer<typeof reportSchema>;

const savedStatusSchema = z.object({
  on: z.boolean(),
  /** Why they are off. */
  reason: z.string().nullable(),
  /** The role that their SQL runs as. */
  role: z.string().nullable(),
});
export type SavedStatus = z.infer<typeof savedStatusSchema>;

/** `subscriptions` counts those that the caller may see. */
const usedSchema = reportSchema.extend({ subscriptions: z.number() });
export type UsedReport = z.infer<typeof usedSchema>;

export const reportListQuerySchema = shortListQuerySchema.extend({
  /** Only reports that match this text. */
  q: searchParam.optional(),
});
export type ReportListQuery = z.output<typeof reportListQuerySchema>;

export const reportListSchema = z.object({
  items: z.array(usedSchema),
  nextCursor: z.string().nullable(),
  /** On all pages together. */
  total: z.number(),
  savedReports: savedStatusSchema,
});
export type ReportList = z.infer<typeof reportListSchema>;

/** Only a saved report has `sql` and `params`. */
export const reportDetailSchema = usedSchema.extend({
  sql: z.string().nullable(),
  params: paramsSchema.nullable(),
});
export type ReportDetail = z.infer<typeof reportDetailSchema>;

export const versionSchema = z.object({
  version: z.number(),
  name: z.string(),
  description: z.string(),
  sql: z.string(),
  params: paramsSchema,
  saved: changeSchema,
  /** Such as "Restored version 2". */
  note: z.string().nullable(),
});
export type Version = z.infer<typeof versionSchema>;
export type Content = Pick<Version, "name" | "description" | "sql" | "params">;
export type Draft = Pick<Content, "sql" | "params">;

/** It is a segment of a path, and what someone types as a subscription's `task`. */
const savedNameSchema = reportNameSchema
  .regex(/^\P{Control}*$/u, "must be one line")
  .refine((name) => name === name.trim(), "cannot start or end with a space")
  .refine((name) => !/^\.\.?$/.test(name), "cannot be only dots");

export const reportInputSchema = strictObject({
  /** Identifies the report. It cannot be a name that a task has ever had. */
  name: savedNameSchema,
  /** What the report shows. */
  description: descriptionSchema.default(""),
  /** One query, with `:name` for a parameter. */
  sql: sqlSchema,
  /** The parameters that the SQL names. */
  params: paramsSchema.default([]),
});

const versionNumberSchema = wholeNumber(1, 2 ** 31 - 1);

const editShape = {
  /** The one that its author started from. If another has been saved since, the edit is refused. */
  version: z
    .number({ error: "expected the number of the version that this edit starts from" })
    .pipe(versionNumberSchema),
  /** Saves it although the params of some subscriptions no longer fit. */
  force: flagSchema.optional(),
};

export const reportEditSchema = strictObject({
  /** A new name. Its subscriptions follow. */
  name: savedNameSchema.optional(),
  /** What the report shows. */
  description: descriptionSchema.optional(),
  /** One query, with `:name` for a parameter. */
  sql: sqlSchema.optional(),
  /** The parameters that the SQL names. */
  params: paramsSchema.optional(),
  ...editShape,
});
export type ReportEdit = z.output<typeof reportEditSchema>;

export const restoreSchema = strictObject({
  /** The version to restore. */
  from: versionNumberSchema,
  ...editShape,
});

export const previewRequestSchema = strictObject({
  /** The name of the report to run. Give either this or `draft`. */
  task: nameSchema.optional(),
  /** A report that is not saved yet. */
  draft: strictObject({
    /** Its query. */
    sql: sqlSchema,
    /** The parameters that the SQL names. */
    params: paramsSchema.default([]),
  }).optional(),
  /** The values of its parameters. */
  params: z.record(z.string(), z.unknown()).default({}),
  /**
   * The time that relative dates count from.
   * @default now
   */
  dueAt: instantSchema.optional(),
  /** The time zone of relative dates. */
  timezone: nameSchema
    .refine((zone) => !timezoneProblem(zone), { error: ({ input }) => timezoneProblem(String(input)) })
    .default("UTC"),
  /** How many rows to give. */
  limit: wholeNumber(1, 10_000).default(100),
}).refine(({ task, draft }) => (task === undefined) !== (draft === undefined), "Give either task or draft");

export const previewSchema = z.object({
  columns: z.array(z.object({ name: z.string(), kind: z.enum(COLUMN_KINDS) })),
  /** Each cell is text, so that no digit is lost. */
  rows: z.array(z.array(z.string().nullable())),
  /** The report has further rows. */
  more: z.boolean(),
});
export type Preview = z.infer<typeof previewSchema>;
