import { inspect } from "node:util";
import type { JobError } from "../model/evidence";
import { LIMITS } from "../model/limits";
import { toStorable } from "../model/storable-text";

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

function withoutOwnFrames(stack: string): string {
  const lines = stack.split("\n");
  return lines.filter((line) => !(/^\s+at /.test(line) && line.includes(OWN_FOLDER))).join("\n");
}

function stackOf(error: Error, depth = 0): string {
  // The message has a field of its own; a huge one must not push the frames out of the stack.
  const stack = String(error.stack ?? "").replace(String(error.message), (message) =>
    cleanText(message, 1000),
  );
  if (error.cause === undefined || depth >= 4) return stack;
  const cause = error.cause instanceof Error ? stackOf(error.cause, depth + 1) : inspect(error.cause);
  return `${stack}\nCaused by: ${cause}`;
}

/** Anything can be thrown, even an object whose getters throw. */
export function describeError(thrown: unknown): JobError {
  try {
    if (!(thrown instanceof Error)) {
      const message = typeof thrown === "string" ? thrown : inspect(thrown, { depth: 4 });
      return { name: "Error", message: cleanText(message, LIMITS.errorBytes / 2) };
    }
    const { code } = thrown as { code?: unknown };
    return {
      name: cleanText(String(thrown.name), 200),
      message: cleanText(String(thrown.message), LIMITS.errorBytes / 2),
      stack: cleanText(withoutOwnFrames(stackOf(thrown)), LIMITS.errorBytes / 2 - 2048),
      code: typeof code === "string" || typeof code === "number" ? cleanText(String(code), 200) : undefined,
    };
  } catch {
    return { name: "Error", message: "The handler threw a value that cannot be read" };
  }
}
