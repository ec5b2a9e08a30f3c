import * as z from "zod";

/** A field's doc comment. */
export interface Note {
  meaning?: string;
  /** From `@takes`, for a schema that does not show its type, such as a custom one. */
  type?: string;
  /** From `@default`, for a default that is not the schema's. */
  default?: string;
  /** The file and line. */
  place: string;
}

export const notes = new WeakMap<z.core.$ZodType, Note>();

/** Many fields share one schema, so the note goes on a copy. Any other value is left as it is. */
export function noted(value: unknown, note: Note): unknown {
  if (!(value instanceof z.ZodType) || (!note.meaning && notes.has(value))) return value;
  // A PATCH unwraps a field to drop its default, and keeps the meaning.
  const hasDefault = value instanceof z.ZodDefault || value instanceof z.ZodPrefault;
  const def = hasDefault ? { ...value.def, innerType: noted(value.unwrap(), note) } : value.def;
  const copy = z.clone<z.ZodType>(value, def, { parent: true });
  notes.set(copy, note);
  return copy;
}
