import * as z from "zod";
import { strictObject } from "../validate";

/** Some fields of a thing, each with the value that a GET gave for it. */
export type Expected<Field extends string = string> = Partial<Record<Field, unknown>>;

/** The `expected` of a PATCH: what its author saw. The edit is refused if one of those has changed since. */
export function expectedSchema<Field extends string>(
  fields: readonly Field[],
): z.ZodOptional<z.ZodType<Expected<Field>>> {
  const shape = Object.fromEntries(fields.map((field) => [field, z.unknown().optional()]));
  return (strictObject(shape) as z.ZodType as z.ZodType<Expected<Field>>).optional();
}
