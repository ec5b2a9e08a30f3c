import * as z from "zod";
import { backoffSchema } from "../../../model/config/settings";
import { messageOf } from "../../../model/errors";
import { tagsSchema } from "../../../model/jobs/tags";
import { LIMITS } from "../../../model/limits";
import {
  durationMs,
  nameSchema,
  prioritySchema,
  strictObject,
  validate,
  wholeNumber,
} from "../../../model/validate";
import { UNDO_PREFIX } from "../model/step";
import type { Asked, Terms } from "./call";
import { InvalidStepError } from "./step-errors";

const isFunction = (value: unknown): boolean => typeof value === "function";
const undo = z.custom<NonNullable<Terms["undo"]>>(isFunction, "expected a function").optional();
const waitMs = durationMs(0, "3650d");

const bodySchema = strictObject({
  retries: wholeNumber(0, 100).optional(),
  backoff: backoffSchema.optional(),
  timeout: durationMs(1, "24d").optional(),
  undo,
});

const dateSchema = z
  .date({ error: "expected a valid Date" })
  .refine((date) => /^[1-9]\d{3}-/.test(date.toISOString()), "expected a Date in the years 1000 to 9999");

const receiveSchema = strictObject({
  key: nameSchema.optional(),
  keys: z
    .array(nameSchema)
    .min(1, "cannot be empty")
    .max(LIMITS.keysOfWait, `holds more than the limit of ${LIMITS.keysOfWait}`)
    .optional(),
  timeout: waitMs.optional(),
}).refine(({ key, keys }) => (key === undefined) !== (keys === undefined), "expected either `key` or `keys`");

const childSchema = strictObject({
  queue: nameSchema.optional(),
  priority: prioritySchema.optional(),
  tags: tagsSchema.optional(),
  undo,
});

function termsOf({ kind, options = {}, body, until, child }: Asked): Terms {
  if (body && !isFunction(body.code)) throw new TypeError("expected a function after its name");
  if (body) return validate(bodySchema, options);
  if (kind === "sleep")
    return until instanceof Date
      ? { dueAt: validate(dateSchema, until).toISOString() }
      : { dueInMs: validate(waitMs, until) };
  if (!child) {
    const { key, keys, timeout } = validate(receiveSchema, options);
    return { keys: [...new Set(keys ?? [key ?? ""])], namesKey: keys !== undefined, dueInMs: timeout };
  }
  const { task, payload } = child;
  if (payload instanceof Error) throw payload;
  const name = validate(nameSchema, task instanceof Object && "name" in task ? task.name : task, "task");
  const { undo, ...route } = validate(childSchema, options);
  return { undo, child: { task: name, payload, ...route } };
}

/** Throws an `InvalidStepError` unless the step's name and options are sound. */
export function checkTerms(asked: Asked): Terms {
  const { name, kind } = asked;
  const isNamed = kind === "undo" || nameSchema.safeParse(name).success;
  try {
    if (!isNamed)
      validate(nameSchema, name, `The name of a step, ${JSON.stringify(String(name).slice(0, 60))}`);
    if (kind !== "undo" && name.startsWith(UNDO_PREFIX))
      throw new TypeError(`a name that starts with "${UNDO_PREFIX}" is kept for undos`);
    return termsOf(asked);
  } catch (error) {
    throw new InvalidStepError(isNamed ? name : undefined, messageOf(error));
  }
}
