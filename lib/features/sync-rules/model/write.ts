import * as z from "zod";
import type { Duration } from "../../../model/duration";
import { durationMs, nameSchema, strictObject, textSchema } from "../../../model/validate";
import { RULE_OPERATIONS, type RuleOperation } from "../../rules/model/config";

export type Row = Record<string, unknown>;

/** What `box.write` takes. */
export interface WriteInput {
  /** As in SQL: `public."Order Lines"`. */
  table: string;
  op: RuleOperation;
  /** By column. An insert or an update needs them. */
  values?: Row;
  /** Columns that must equal these values. An update or a delete needs it, and it must match exactly one row. */
  where?: Row;
  /** Whose write it is. One actor's writes run one at a time, in order. */
  actor?: string;
  /** How long to wait for the outcome, in place of the config's `sync.timeout`. */
  timeout?: Duration;
}

// Not `z.record`, which would copy the object and lose a column named `__proto__`.
const rowSchema = z
  .custom<Row>(
    (value) => Object.prototype.toString.call(value) === "[object Object]",
    "expected an object of values by column",
  )
  .meta({ type: "object" });

const writeShape = {
  /** The kind of write. */
  op: z.enum(RULE_OPERATIONS, { error: 'expected "insert", "update" or "delete"' }),
  /**
   * The new values by column, up to 1 MiB. Send an `int8` or a `numeric` as a string to keep its digits.
   * @takes object
   */
  values: rowSchema.optional(),
  /**
   * For an update or a delete: columns, and the values that they must equal, or null. It must match exactly one row.
   * @takes object
   */
  where: rowSchema.optional(),
  /** One actor's writes run one at a time and in order, across all nodes. It is a label, and grants nothing. */
  actor: nameSchema.optional(),
  /**
   * How long to wait for the outcome.
   * @default the config's `sync.timeout`
   */
  timeout: durationMs(1, "1d").optional(),
};

function checkParts({ op, values, where }: Omit<WriteInput, "table">, context: z.RefinementCtx): void {
  const refuse = (path: string[], message: string): void =>
    context.addIssue({ code: "custom", path, message });
  const given = Object.values(values ?? {}).some((value) => value !== undefined);
  const filters = Object.entries(where ?? {});
  if (op === "insert" && !values) refuse(["values"], "an insert needs them");
  if (op === "update" && !given) refuse(["values"], "an update needs at least one");
  if (op === "delete" && given) refuse(["values"], "a delete takes none");
  if (op === "insert" && filters.length) refuse(["where"], "an insert takes none");
  if (op !== "insert" && !filters.length) refuse(["where"], `name at least one column of the row to ${op}`);
  // JSON would drop it, and the write would match rows that its caller did not mean.
  for (const [column, value] of filters) if (value === undefined) refuse(["where", column], "is undefined");
}

export const tableSchema = textSchema.min(1, "cannot be empty").max(300, "is too long for a table's name");

/** The body of POST /records/:table. */
export const recordWriteSchema = strictObject(writeShape).superRefine(checkParts);
export const writeSchema = strictObject({ table: tableSchema, ...writeShape }).superRefine(checkParts);
export type Write = z.output<typeof writeSchema>;

/** The payload of a write's job. */
export type WritePayload = Omit<Write, "timeout">;

export interface Written<Record = Row> {
  /** The row as it was stored, or for a delete as it was. `int8` and `numeric` columns are strings. */
  record: Record;
  /** The write's job. Null for a table with no sync rule, which the client writes itself. */
  id: string | null;
}
