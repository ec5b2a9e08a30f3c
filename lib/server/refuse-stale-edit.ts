import { isDeepStrictEqual } from "node:util";
import type { Expected } from "../model/api/expected";
import { SignalboxError } from "../model/errors";

export interface EditedField {
  field: string;
  /** The stored value, and the one that the edit would leave. */
  before: unknown;
  after: unknown;
  /** Who stored it, where that is known. */
  by?: string | undefined;
  /** The stored value as people read it. */
  shown?: string;
}

/**
 * Throws a conflict if a field is no longer what the edit's author saw, unless it is already what they want. Call it
 * under the lock that the edit is made under. The error's `current` is the `expected` with which to insist.
 */
export function refuseStaleEdit(expected: Expected | undefined, fields: readonly EditedField[]): void {
  const stale = fields.filter(
    ({ field, before, after }) =>
      expected?.[field] !== undefined &&
      !isDeepStrictEqual(before, expected[field]) &&
      !isDeepStrictEqual(before, after),
  );
  if (stale.length === 0) return;
  const problems = stale.map(
    ({ field, before, by, shown = String(before) }) =>
      `${field}: was changed to ${shown}${by ? ` by ${by}` : ""} meanwhile`,
  );
  const current = Object.fromEntries(stale.map(({ field, before }) => [field, before]));
  throw new SignalboxError("conflict", problems.join("; "), { details: { current } });
}
