import { createHash } from "node:crypto";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import * as z from "zod";
import { SignalboxError } from "../../model/errors";
import { isIdSet, type IdSet } from "./id-set";

// A plan is what a preview counted: for each action in it, the rows that the action may touch. The caller carries it
// from the preview to the action, so a preview writes nothing and any console can take it. It can only narrow what
// the caller may do anyway, so it needs no signature.

/** One action's rows, by their part in it. */
export type Rows<Part extends string = string> = Record<Part, IdSet>;

/** Says which action is meant, with all that decides its effect but the rows. Any JSON value. */
export type Intent = unknown;

const MAX_BYTES = 64 * 2 ** 20;
const storedSchema = z.record(z.string(), z.record(z.string(), z.string().refine(isIdSet)));

/** The order of an object's keys makes no difference. */
function digestOf(intent: Intent): string {
  const text = JSON.stringify(intent, (_key, value: unknown) =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value,
  );
  return createHash("sha256").update(text).digest("base64url").slice(0, 16);
}

export function writePlan(...actions: [intent: Intent, rows: Rows][]): string {
  const stored = Object.fromEntries(actions.map(([intent, rows]) => [digestOf(intent), rows]));
  return deflateRawSync(JSON.stringify(stored), { level: 1 }).toString("base64url");
}

function readPlan(plan: string): Record<string, Rows> {
  try {
    const text = inflateRawSync(Buffer.from(plan, "base64url"), { maxOutputLength: MAX_BYTES }).toString();
    return storedSchema.parse(JSON.parse(text));
  } catch {
    throw new SignalboxError("invalid", "plan: expected the plan of a preview, as it was given");
  }
}

/** The rows that a plan confirms for an action. Undefined if the call brought no plan, and so takes what matches. */
export function confirmedRows<Part extends string>(
  plan: string | undefined,
  intent: Intent,
  parts: readonly Part[],
): Rows<Part> | undefined {
  if (plan === undefined) return undefined;
  const rows = readPlan(plan)[digestOf(intent)];
  if (!rows) {
    throw new SignalboxError(
      "conflict",
      "This is no longer what the preview showed, so nothing was done. Look at the preview again.",
    );
  }
  return Object.fromEntries(parts.map((part) => [part, rows[part] ?? ""])) as Rows<Part>;
}
