// What moves a terminal's cursor, starts an escape sequence, or reorders the text around it.
const UNSAFE = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** Users' text as one harmless line. */
export function printable(text: string): string {
  return text.replace(UNSAFE, " ");
}

export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** The same value on one harmless line. JSON allows a tab or a line break only between tokens, and the rest only in strings. */
export function printableJson(json: string): string {
  return json.replace(UNSAFE, (found) =>
    found < " " ? " " : `\\u${found.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}
