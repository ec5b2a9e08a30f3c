import { SignalboxError } from "../../model/errors";
import { LIMITS } from "../../model/limits";

// JSON.parse rounds integers past 2^53 and moves keys that look like numbers, so a payload is stored as the text
// that was sent. These functions find it in a body that has already passed JSON.parse and its schema.

/** The index after the string that opens at `start`. */
export function stringEnd(text: string, start: number): number {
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

/** Of a repeated key the last counts, as it does for JSON.parse. */
function member(object: string, key: string): string | undefined {
  const found = split(object).parts.findLast((part) => JSON.parse(part.slice(0, stringEnd(part, 0))) === key);
  return found?.slice(found.indexOf(":", stringEnd(found, 0)) + 1);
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

export function sentPayloads(batch: string): (string | undefined)[] {
  return split(member(batch, "jobs") ?? "[]").parts.map((job, index) =>
    sentPayload(job, `jobs[${index}].payload`),
  );
}

export function sentEventData(batch: string): (string | undefined)[] {
  return split(member(batch, "events") ?? "[]").parts.map((event, index) =>
    sentPayload(event, `events[${index}].data`, "data"),
  );
}
