import * as z from "zod";
import { numberParam, timeSchema } from "../../../model/api/common";
import { instantSchema, strictObject } from "../../../model/validate";

/** A list past either of these fails whole. */
export const MOST_ROWS = 100_000;
export const MOST_LIST_BYTES = 32 * 2 ** 20;

/** The cause of a row that cannot be sent as it is. */
export const BAD_ROW = "bad-row";

/** A row's columns, as text. */
export const rowValuesSchema = z.record(z.string(), z.string().nullable());
export type RowValues = z.infer<typeof rowValuesSchema>;

/** As replies have it. Its `to` is apart from its values, since a viewer sees a URL by its host alone. */
export const shownRowSchema = z.object({
  /** Its place in the list, from 1. */
  number: z.number(),
  values: rowValuesSchema,
  /** Its `to`. Null if it has none. */
  recipient: z.string().nullable(),
});

/** The query of a dry run. */
export const dryRunQuerySchema = strictObject({
  /** The due time that the list is made for. Left out, it is now. */
  dueAt: instantSchema.optional(),
  /** How many good rows, and how many bad ones, the reply holds. All are counted. */
  limit: numberParam(1, MOST_ROWS).default(100),
});
export type DryRunQuery = z.output<typeof dryRunQuerySchema>;

export const dryRunSchema = z.object({
  dueAt: timeSchema,
  /** Why no row would be sent, if the list fails as a whole. */
  problem: z.string().nullable(),
  total: z.number(),
  good: z.number(),
  bad: z.number(),
  /** How many different sets of params the good rows have. */
  reports: z.number(),
  /** Each column, with the param that it fills. */
  columns: z.array(z.object({ name: z.string(), param: z.string().nullable(), isTo: z.boolean() })),
  /** Whoever is in `cc` or `bcc` of every mail. */
  copiedOnAll: z.array(z.string()),
  /** The first good rows. `recipient` is where each would go, by its own `to` or else by the destination's. */
  rows: z.array(shownRowSchema.extend({ params: z.unknown() })),
  badRows: z.array(shownRowSchema.extend({ error: z.string() })),
});
export type DryRun = z.infer<typeof dryRunSchema>;

export const SAME_FOR_ALL = "If all are to get the same report, set forEach.sameReport";

/** JSON text with an escape that `jsonb` refuses. */
export const UNSTORABLE_JSON = /(?<!\\)(\\\\)*\\u(0000|d[89a-f])/;
