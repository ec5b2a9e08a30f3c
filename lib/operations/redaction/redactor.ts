import { COLON_PATTERN, REDACTED } from "../../model/redaction";

// This works on text, for three reasons: parsing would round long numbers, previews are cut off in the middle, and
// JSON is often quoted inside a string, as in a log line.

/** The fields of a reply that hold users' data. Outside them a key is the API's own, whatever its name. */
const DATA_FIELD =
  /"(?:payload|result|params|data|record|values|input|previous|new|old|evidence|detail|before|after)"\s*:\s*/g;

export interface Redactor {
  /** A payload or the like, whole or cut off. */
  data(text: string): string;
  /** A reply of the API. */
  reply(text: string): string;
}

/** How many times a quote has itself been quoted, by the backslashes before it: 0, 1, 3, 7 and so on. */
function levelOf(backslashes: number): number {
  let level = 0;
  while ((backslashes >> level) & 1) level++;
  return level;
}

function escapesAt(level: number): number {
  return 2 ** level - 1;
}

/** Where the value that begins at `start` ends. One that is cut off ends with the text or string around it. */
function valueEnd(text: string, start: number, level: number): number {
  let [depth, backslashes, inString] = [0, 0, false];
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === "\\") {
      backslashes++;
      continue;
    }
    if (character === '"') {
      const own = levelOf(backslashes);
      if (own < level) return at - escapesAt(own);
      if (own === level) inString = !inString;
      if (own === level && !inString && depth === 0) return at + 1;
    } else if (!inString) {
      if (depth === 0 && /[\s,}\]]/.test(character)) return at;
      if (character === "{" || character === "[") depth++;
      if ((character === "}" || character === "]") && --depth === 0) return at + 1;
    }
    backslashes = 0;
  }
  return text.length;
}

/** `keys` is from `keyPattern`. */
export function createRedactor(keys: string): Redactor {
  const key = new RegExp(`"${keys}(\\\\*)"${COLON_PATTERN}`, "gi");

  function mask(text: string, leastLevel: number): string {
    let [masked, copied] = ["", 0];
    for (const { 0: found, 1: backslashes = "", index } of text.matchAll(key)) {
      const level = levelOf(backslashes.length);
      if (index < copied || level < leastLevel) continue;
      const start = index + found.length;
      const end = valueEnd(text, start, level);
      if (end <= start) continue;
      const quote = `${"\\".repeat(escapesAt(level))}"`;
      masked += text.slice(copied, start) + quote + REDACTED + quote;
      copied = end;
    }
    return masked + text.slice(copied);
  }

  return {
    data: (text) => mask(text, 0),
    reply(text): string {
      if (text.search(key) < 0) return text;
      let [masked, copied] = ["", 0];
      for (const { 0: found, index } of text.matchAll(DATA_FIELD)) {
        if (index < copied) continue;
        const start = index + found.length;
        const end = valueEnd(text, start, 0);
        masked += mask(text.slice(copied, start), 1) + mask(text.slice(start, end), 0);
        copied = end;
      }
      return masked + mask(text.slice(copied), 1);
    },
  };
}
