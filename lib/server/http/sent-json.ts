import { SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";

// JSON.parse rounds integers past 2^53 and moves keys that look like numbers, so a payload is stored as the text
// that was sent. These functions find it in a body that has already passed JSON.parse and its schema.
// lossless-json moves those keys too, and jsonc-parser takes ten times as long over a large batch.

/** The index after the string that opens at `start`. */
function stringEnd(text: string, start: number): number {
  let at = start + 1;
  while (text[at] !== '"') at += text[at] === "\\" ? 2 : 1;
  return at + 1;
}

/** The members of an object or the items of an array, and how deep the whole is nested. */
export function split(text: string): { parts: string[]; deepest: number } {
  const parts: string[] = [];
  let [depth, deepest, start] = [0, 0, 0];
  for (let at = 0; at < text.length; at++) {
    const character = text[at];
    if (character === '"') at = stringEnd(text, at) - 1;
    else if (character === "{" || character === "[") {
      if (depth === 0) start = at + 1;
      deepest = Math.max(deepest, ++depth);
    } else if (character === "," ? depth === 1 : (character === "}" || character === "]") && --depth === 0) {
      const part = text.slice(start, at).trim();
      if (part) parts.push(part);
      start = at + 1;
    }
  }
  return { parts, deepest };
}

/** An object's members: each key as it was written and as it reads, and the text of its value. */
export function members(object: string): { key: string; name: string; value: string }[] {
  return split(object).parts.map((part) => {
    const key = part.slice(0, stringEnd(part, 0));
    return { key, name: JSON.parse(key) as string, value: part.slice(part.indexOf(":", key.length) + 1) };
  });
}

/** Of a repeated key the last counts, as it does for JSON.parse. */
function member(object: string, key: string): string | undefined {
  return members(object).findLast(({ name }) => name === key)?.value;
}

export function withoutWhitespace(text: string): string {
  let [kept, start] = ["", 0];
  for (let at = 0; at < text.length; at++) {
    if (text[at] === '"') at = stringEnd(text, at) - 1;
    else if (text.charCodeAt(at) <= 0x20) {
      kept += text.slice(start, at);
      start = at + 1;
    }
  }
  return kept + text.slice(start);
}

/** The payload of one job's JSON text, on one line and within the limits. */
export function sentPayload(job: string, field = "payload", key = "payload"): string | undefined {
  const sent = member(job, key);
  if (sent === undefined) return undefined;
  const text = withoutWhitespace(sent);
  const bytes = Buffer.byteLength(text);
  if (bytes > LIMITS.payloadBytes) {
    throw new SignalboxError("too_large", `${field} is ${bytes} bytes, past the limit of 1 MiB`);
  }
  if (split(text).deepest > LIMITS.payloadDepth) {
    throw new SignalboxError(
      "invalid",
      `${field} is nested deeper than the limit of ${LIMITS.payloadDepth} levels`,
    );
  }
  return text;
}

/** The same for each item of a batch's list. */
export function sentPayloads(batch: string, list = "jobs", key = "payload"): (string | undefined)[] {
  const items = split(member(batch, list) ?? "[]").parts;
  return items.map((item, index) => sentPayload(item, `${list}[${index}].${key}`, key));
}
