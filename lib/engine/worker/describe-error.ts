import { inspect, types } from "node:util";
import type { JobError } from "../../model/jobs/evidence";
import { LIMITS } from "../../model/limits";
import { toStorable } from "../../model/text/storable-text";

/** Text that any SQL function can read, cut to a size in bytes and marked if so. */
export function cleanText(text: string, maxBytes: number): string {
  const size = Buffer.byteLength(text);
  const mark = size > maxBytes ? ` … [cut from ${size} bytes]` : "";
  const clean = toStorable(mark ? text.slice(0, maxBytes) : text);
  if (!mark) return clean;
  const kept = Buffer.from(clean).subarray(0, maxBytes - Buffer.byteLength(mark));
  return kept.toString().replace(/\uFFFD$/, "") + mark;
}

const OWN_FOLDER = new URL(".", import.meta.url).href;
const UNREADABLE: JobError = { name: "Error", message: "The handler threw a value that cannot be read" };

const MAX_DEPTH = 8;
const MAX_SIBLINGS = 20;
const INNER_TEXT_BYTES = 1500;

function withoutOwnFrames(stack: string): string {
  const lines = stack.split("\n");
  const isOwn = (line: string): boolean =>
    line.includes(OWN_FOLDER) || line.includes("AsyncLocalStorage.run");
  return lines.filter((line) => !(/^\s+at /.test(line) && isOwn(line))).join("\n");
}

const textOf = (value: unknown): string => (typeof value === "string" ? value : inspect(value, { depth: 4 }));

const isError = (value: unknown): value is Error => value instanceof Error || types.isNativeError(value);

/** Anything can be thrown, even an object whose getters throw. */
function describeOne(thrown: unknown, textBytes: number): JobError {
  try {
    if (!isError(thrown)) return { name: "Error", message: cleanText(textOf(thrown), textBytes) };
    const { code, message } = thrown as Error & { code?: unknown };
    // The message has a field of its own; a huge one must not push the frames out of the stack.
    const stack = String(thrown.stack ?? "").replace(String(message), (text) => cleanText(text, 1000));
    return {
      name: cleanText(String(thrown.name), 200),
      message: cleanText(String(message), textBytes),
      stack: cleanText(withoutOwnFrames(stack), Math.max(INNER_TEXT_BYTES, textBytes - 2048)),
      code: typeof code === "string" || typeof code === "number" ? cleanText(String(code), 200) : undefined,
    };
  } catch {
    return { ...UNREADABLE };
  }
}

interface Inside {
  causes: unknown[];
  errors: unknown[];
}

function insideOf(thrown: unknown): Inside {
  try {
    if (!isError(thrown)) return { causes: [], errors: [] };
    const { cause, errors, error, suppressed } = thrown as Error & Record<string, unknown>;
    const listed = Array.isArray(errors)
      ? errors
      : thrown.name === "SuppressedError"
        ? [error, suppressed]
        : [];
    return { causes: cause === undefined ? [] : [cause], errors: listed };
  } catch {
    return { causes: [], errors: [] };
  }
}

const sizeOf = (error: JobError): number => Buffer.byteLength(JSON.stringify(error));

/** What was thrown, with its causes and inner errors. The nearest are kept, as far as the limit allows. */
export function describeError(thrown: unknown): JobError {
  const inside = insideOf(thrown);
  const alone = inside.causes.length + inside.errors.length === 0;
  const top = describeOne(thrown, LIMITS.errorBytes / (alone ? 2 : 4));
  let room = LIMITS.errorBytes - sizeOf(top) - 100;
  const queue = [{ error: top, inside, path: [thrown] }];

  for (const { error, inside, path } of queue) {
    const keep = (inner: unknown): JobError[] => {
      if (path.length > MAX_DEPTH || room <= 0) return [];
      const described = describeOne(inner, INNER_TEXT_BYTES);
      const circular = path.includes(inner) && isError(inner);
      if (circular) described.stack = "[circular: this error is shown above]";
      // With room for the fields that may yet be added to it.
      room -= sizeOf(described) + 50;
      if (room < 0) return [];
      if (!circular) queue.push({ error: described, inside: insideOf(inner), path: [...path, inner] });
      return [described];
    };
    const causes = inside.causes.flatMap(keep);
    const errors = inside.errors.slice(0, MAX_SIBLINGS).flatMap(keep);
    const omitted = inside.causes.length + inside.errors.length - causes.length - errors.length;
    if (causes[0]) error.cause = causes[0];
    if (errors.length > 0) error.errors = errors;
    if (omitted > 0) error.omitted = omitted;
  }
  return top;
}
