import * as z from "zod";
import { LIMITS } from "../limits";
import { isStorable } from "../text/storable-text";

/** As they are stored and shown. */
export type Tags = Record<string, string>;

const NAME_LENGTH = 64;

const fits = (text: string, most: number): boolean =>
  text.length > 0 && text.length <= 2 * most && [...text].length <= most && isStorable(text);

/** db/functions/tags_fault.sql has the same rules. */
function faultOf(tags: unknown): string | undefined {
  if (Object.prototype.toString.call(tags) !== "[object Object]")
    return 'expected an object of names and values, such as {"order": "77123"}';
  const entries = Object.entries(tags as object);
  if (entries.length > LIMITS.tags)
    return `${entries.length} tags are past the limit of ${LIMITS.tags} on a job`;
  for (const [name, value] of entries) {
    if (!fits(name, NAME_LENGTH) || name.includes(":"))
      return `the name "${name.slice(0, 70)}" must have 1 to ${NAME_LENGTH} characters, and no colon`;
    const isScalar = typeof value === "string" || typeof value === "boolean" || Number.isFinite(value);
    if (!isScalar || !fits(String(value), LIMITS.nameLength))
      return `the value of "${name}" must be a string of 1 to ${LIMITS.nameLength} characters, a number or a boolean`;
  }
  return undefined;
}

/** A number or a boolean is stored as its text. */
export const tagsSchema = z
  .custom<Record<string, string | number | boolean>>()
  .superRefine((tags, context) => {
    const message = faultOf(tags);
    if (message) context.addIssue({ code: "custom", message });
  })
  .transform((tags): Tags =>
    Object.fromEntries(Object.entries(tags).map(([name, value]) => [name, String(value)])),
  )
  .meta({
    type: "object",
    maxProperties: LIMITS.tags,
    additionalProperties: { type: ["string", "number", "boolean"] },
  });

/** Of a filter, `name:value`. The value may hold colons too. */
export function splitTag(tag: string): [name: string, value: string] {
  return [tag.slice(0, tag.indexOf(":")), tag.slice(tag.indexOf(":") + 1)];
}

export const tagParam = z
  .string()
  .refine(
    (tag) => tag.includes(":") && !faultOf(Object.fromEntries([splitTag(tag)])),
    "expected a tag's name and value with a colon between, such as order:77123",
  );
