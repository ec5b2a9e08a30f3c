import { REDACTED } from "./redaction";

// An object that is logged or thrown is stored as Node prints it, `{ password: 'x' }`, which is not JSON.

/** A member up to its value, in three groups: what leads to the name, the name with any quotes, and what follows it. */
export const PRINTED_KEY_PATTERN = String.raw`((?:[{,\n]|\\n) *)([\w$][\w$.-]*|'[^'"\\\n,]+')((?::| =>) )`;

/** How a value begins. It is none of `true`, `null` and the like, nor a word of a sentence. */
export const PRINTED_VALUE_PATTERN = "(?:['\"`\\\\{[<]|-?\\d|[A-Z]\\w*(?:\\(\\d+\\))? [{[])";

/** In JSON text, this matches only within a string. */
export const PRINTED_HINT = /[\w$'](?::| =>) /g;

const MEMBER = new RegExp(`${PRINTED_KEY_PATTERN}(?=${PRINTED_VALUE_PATTERN})`, "g");
const NUMBER = /-?\d[\w.]*/y;
/** Joins the lines of a long string. */
const CONTINUATION = / \+(?:\s|\\n)+/y;
/** The start of the object that follows a label, such as `[Object: null prototype]` or `<ref *1>`. */
const LABELLED = / (?:[A-Z]\w*(?:\(\d+\))? )?[{[]/y;

function endOf(sticky: RegExp, text: string, at: number): number | undefined {
  sticky.lastIndex = at;
  return sticky.test(text) ? sticky.lastIndex : undefined;
}

/** A value that is cut off, or whose quotes are escaped, ends with the text. */
function valueEnd(text: string, start: number): number {
  const number = endOf(NUMBER, text, start);
  if (number !== undefined) return number;
  let [depth, quote] = [0, ""];
  for (let at = start; at < text.length; at++) {
    const character = text.charAt(at);
    if (character === "\\") {
      // In a preview the text is itself escaped, so backslashes cannot tell whether a quote ends its string.
      if (quote ? text.charAt(at + 1) === quote : text.charAt(at + 1) !== "n") break;
    } else if (quote) {
      if (character !== quote) continue;
      quote = "";
      if (depth === 0 && endOf(CONTINUATION, text, at + 1) === undefined) return at + 1;
    } else if ("'\"`".includes(character)) quote = character;
    else if ("{[<".includes(character)) depth++;
    else if ("}]>".includes(character) && text.charAt(at - 1) !== "=" && --depth === 0) {
      if (character === "}" || endOf(LABELLED, text, at + 1) === undefined) return at + 1;
    }
  }
  return text.length;
}

export function redactPrinted(text: string, isSecret: (name: string) => unknown): string {
  let [masked, copied] = ["", 0];
  for (const { 0: found, 2: name = "", index } of text.matchAll(MEMBER)) {
    if (index < copied || !isSecret(name.replaceAll("'", ""))) continue;
    const start = index + found.length;
    masked += `${text.slice(copied, start)}'${REDACTED}'`;
    copied = valueEnd(text, start);
  }
  return masked + text.slice(copied);
}
