import { SignalboxError, type ErrorCode } from "../../model/errors";
import { LIMITS } from "../../model/limits";

const [QUOTE, BACKSLASH, COMMA, COLON, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] =
  Buffer.from('"\\,:[]{}');

// Somewhat past the limits, so that what is just over them gets the error that names its field.
const MOST_MARKS = LIMITS.payloadBytes + 10_000;
const MOST_LEVELS = 10_000;

function refusal(problem: string, code: ErrorCode = "too_large"): SignalboxError {
  return new SignalboxError(code, `The request's body ${problem}.`);
}

/**
 * Refuses, before it is parsed, JSON that is far past a limit: 30 MiB of `{}` would take twenty times that in memory.
 * It counts punctuation, of which a value's stored form has no less. With `maxItems`, the body is a batch, and each
 * item of its list is counted by itself.
 */
export function checkJsonBounds(bytes: Buffer, maxItems?: number): void {
  let [depth, marks, items] = [0, 0, 1];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) if (bytes[at] === BACKSLASH) at++;
    } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
      if (++depth > MOST_LEVELS)
        throw refusal(`is nested deeper than the limit of ${LIMITS.payloadDepth} levels`, "invalid");
    } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
      depth--;
    } else if (byte === COMMA && depth === 2 && maxItems) {
      if (++items > 2 * maxItems) throw refusal(`holds more than the limit of ${maxItems} items in a batch`);
      marks = 0;
    } else if (byte !== COMMA && byte !== COLON) {
      continue;
    }
    if (++marks > MOST_MARKS) throw refusal("holds a value that is larger than the limit of 1 MiB");
  }
}
