import { messageOf, SignalboxError } from "../errors";
import { LIMITS } from "../limits";

/** What is wrong inside `value`, and the path to it. */
function findFault(
  value: unknown,
  depth: number,
  exact: boolean,
): { path: string; fault: string } | undefined {
  if (typeof value === "bigint")
    return { path: "", fault: "is a BigInt, which JSON cannot hold: pass a string" };
  if (exact && typeof value === "number" && !Number.isFinite(value)) {
    return { path: "", fault: `is ${value}, which JSON cannot hold` };
  }
  if (typeof value !== "object" || value === null || typeof (value as Date).toJSON === "function")
    return undefined;
  if (exact && (value instanceof Map || value instanceof Set)) {
    return {
      path: "",
      fault: `is a ${value.constructor.name}, which JSON cannot hold: pass an object or an array`,
    };
  }
  if (depth >= LIMITS.payloadDepth) return { path: "", fault: TOO_DEEP };
  for (const key of Object.keys(value)) {
    const found = findFault((value as Record<string, unknown>)[key], depth + 1, exact);
    if (found) return found.fault === TOO_DEEP ? found : { ...found, path: `.${key}${found.path}` };
  }
  return undefined;
}

const TOO_DEEP = `is nested deeper than the limit of ${LIMITS.payloadDepth} levels, or refers to itself`;

/**
 * A payload or a result as one line of JSON, within the limits. With `exact`, values that JSON would
 * silently turn into others are refused too.
 */
export function toJsonText(value: unknown, field: string, exact: boolean): string {
  const found = findFault(value, 0, exact);
  if (found) throw new SignalboxError("invalid", `${field}${found.path} ${found.fault}`);
  let text: string | undefined;
  try {
    text = JSON.stringify(value);
  } catch (error) {
    throw new SignalboxError("invalid", `${field} cannot be written as JSON: ${messageOf(error)}`);
  }
  if (text === undefined)
    throw new SignalboxError("invalid", `${field} is a ${typeof value}, which JSON cannot hold`);
  // A UTF-16 unit is three bytes at most, so a short text needs no count.
  const bytes = text.length * 3 > LIMITS.payloadBytes ? new TextEncoder().encode(text).length : 0;
  if (bytes > LIMITS.payloadBytes) {
    throw new SignalboxError("too_large", `${field} is ${bytes} bytes, past the limit of 1 MiB`);
  }
  return text;
}

/** What is wrong with valid JSON text that holds a whole number which `JSON.parse` would round, if it does. */
export function roundedNumberFault(text: string): string | undefined {
  // Escapes go first, which leaves strings that are plain to match.
  const outsideStrings = text.replace(/\\./g, "").replace(/"[^"]*"/g, "");
  for (const [digits] of outsideStrings.matchAll(/(?<![\d.])\d{16,}(?![\d.eE])/g)) {
    if (String(Number(digits)) === digits) continue;
    return `holds the number ${digits.slice(0, 40)}, which JavaScript would round: write it as a string`;
  }
  return undefined;
}
