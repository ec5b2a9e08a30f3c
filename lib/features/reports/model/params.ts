import * as z from "zod";
import { oneOf } from "../../../model/api/common";
import type { JsonSchema } from "../../../model/config/payload-schema";
import { flagSchema } from "../../../model/config/settings";
import { isSignalboxError, SignalboxError } from "../../../model/errors";
import { isRecord } from "../../../model/is-record";
import { isStorable } from "../../../model/text/storable-text";
import { strictObject, textSchema } from "../../../model/validate";
import { PARAM_NAME } from "./lex-sql";
import { unknownParams } from "./param-names";
import { dueNow, isRelative, resolveRelative, type Due } from "./relative";

// The parameters that a saved report declares.

export const PARAM_TYPES = ["text", "integer", "number", "boolean", "date", "period", "time"] as const;
export type ParamType = (typeof PARAM_TYPES)[number];

const day = z.iso.date();
const DAY_FIELD = { type: "string", format: "date", pattern: z.regexes.date.source };
const digits = (pattern: RegExp): z.ZodType => z.string().max(1000).regex(pattern);

/** A cell of a `forEach` row is text, so each type also takes its values as text. */
const TYPES: Record<ParamType, { takes: z.ZodType; expected: string; field: JsonSchema }> = {
  text: {
    takes: z.union([z.string().refine(isStorable), z.number()]),
    expected: "text",
    field: { type: "string" },
  },
  integer: {
    takes: z.union([z.int(), digits(/^-?\d+$/)]),
    expected: "a whole number",
    field: { type: "integer" },
  },
  number: {
    takes: z.union([z.number(), digits(/^-?\d+(\.\d+)?(e[+-]?\d+)?$/i)]),
    expected: "a number",
    field: { type: "number" },
  },
  boolean: {
    takes: z.literal([true, false, "true", "false"]),
    expected: "true or false",
    field: { type: "boolean" },
  },
  date: {
    takes: day,
    expected: 'a date such as "2030-01-31", or { "$relative": "start of last week" }',
    field: DAY_FIELD,
  },
  period: {
    takes: z.strictObject({ start: day, end: day }).refine(({ start, end }) => start <= end),
    expected:
      'a period such as { "start": "2030-01-01", "end": "2030-01-31" }, or { "$relative": "last week" }',
    field: { type: "object", properties: { start: DAY_FIELD, end: DAY_FIELD }, required: ["start", "end"] },
  },
  time: {
    takes: z.iso.datetime({ offset: true, local: true }),
    expected: 'a time such as "2030-01-31T08:30:00Z", or { "$relative": "due time" }',
    field: { type: "string", format: "date-time", pattern: String.raw`^\d{4}-\d\d-\d\dT\d\d:\d\d` },
  },
};

const declarationSchema = strictObject({
  /** The SQL must name it, as `:name`. */
  name: z.string().max(63).regex(PARAM_NAME, "expected letters, digits and _, starting with a letter"),
  /** The type of its values. */
  type: oneOf(PARAM_TYPES).default("text"),
  /** It takes several values, for `in (:name)`. */
  list: flagSchema.optional(),
  /** It may be left out, and is then null. */
  optional: flagSchema.optional(),
  /** A value, or a relative date such as `last month`. */
  default: z.unknown().optional(),
  /** What forms call it. */
  label: textSchema.max(200).optional(),
});
export type Param = z.output<typeof declarationSchema>;

function valueProblem({ type, list }: Param, value: unknown): string | undefined {
  const { takes, expected } = TYPES[type];
  if (!list) return takes.safeParse(value).success ? undefined : `expected ${expected}`;
  return z.array(takes).safeParse(value).success
    ? undefined
    : `expected a list, each of which is ${expected}`;
}

function defaultProblem(param: Param): string | undefined {
  const given = param.default;
  if (given === undefined || given === null) return undefined;
  try {
    return valueProblem(param, isRelative(given) ? resolveRelative(given, dueNow(), param.name) : given);
  } catch (error) {
    if (isSignalboxError(error)) return error.message;
    throw error;
  }
}

export const paramsSchema = z
  .array(declarationSchema)
  .max(100, "holds more than the limit of 100 parameters")
  .superRefine((params, context) =>
    params.forEach((param, index) => {
      const refuse = (field: string, message: string | undefined): void =>
        void (message && context.addIssue({ code: "custom", path: [index, field], message }));
      if (params.findIndex(({ name }) => name === param.name) < index)
        refuse("name", `"${param.name}" is declared twice`);
      if (param.name === "__proto__") refuse("name", "is reserved");
      if (param.list && param.type === "period") refuse("list", "a period cannot be a list");
      else refuse("default", defaultProblem(param));
    }),
  );

export const isRequired = (param: Param): boolean => !param.optional && (param.default ?? null) === null;

/** As a task's payload schema is published. */
export function toParamsSchema(params: readonly Param[]): JsonSchema {
  const fieldOf = (param: Param): JsonSchema => {
    const { field } = TYPES[param.type];
    const given = param.list ? { type: "array", items: field } : field;
    return {
      ...(param.optional ? { anyOf: [given, { type: "null" }] } : given),
      ...(param.label && { title: param.label }),
      ...((param.default ?? null) !== null && { default: param.default }),
    };
  };
  return {
    type: "object",
    properties: Object.fromEntries(params.map((param) => [param.name, fieldOf(param)])),
    required: params.filter(isRequired).map(({ name }) => name),
    additionalProperties: false,
  };
}

/**
 * A value or null for each parameter. It throws an error that names each wrong one. An unknown one is wrong.
 * With `partial`, a missing one is not.
 */
export function takeValues(
  params: readonly Param[],
  given: unknown,
  due: Due,
  { partial = false } = {},
): Record<string, unknown> {
  if (!isRecord(given)) throw new SignalboxError("invalid", "params: expected an object");
  const names = params.map(({ name }) => name);
  const problems = unknownParams(given, names).map(({ path, message }) => `params.${path[0]}: ${message}`);
  const values = params.map((param) => {
    const field = `params.${param.name}`;
    const chosen: unknown = Object.hasOwn(given, param.name) ? given[param.name] : param.default;
    const value = isRelative(chosen) ? resolveRelative(chosen, due, field) : (chosen ?? null);
    const missing = param.optional || partial ? undefined : "is missing";
    const problem = value === null ? missing : valueProblem(param, value);
    if (problem) problems.push(`${field}: ${problem}`);
    return [param.name, value] as const;
  });
  if (problems.length > 0) throw new SignalboxError("invalid", problems.slice(0, 10).join("; "));
  return Object.fromEntries(values);
}
