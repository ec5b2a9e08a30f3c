// Masking works on JSON as text, for three reasons: parsing would round long numbers, previews are cut off in the
// middle, and JSON is often quoted inside a string, as in a log line.

/** The fields of a reply that hold users' data. Outside them a key is the API's own, whatever its name. */
export const DATA_FIELDS = [
  "payload",
  "result",
  "tags",
  "params",
  "data",
  "record",
  "values",
  "input",
  "previous",
  "new",
  "old",
];

export function backslashesBefore(text: string, at: number): number {
  let count = 0;
  while (text.charAt(at - count - 1) === "\\") count++;
  return count;
}

/** How many times a quote has itself been quoted, by the backslashes before it: 0, 1, 3, 7 and so on. */
export function levelOf(backslashes: number): number {
  let level = 0;
  while ((backslashes >> level) & 1) level++;
  return level;
}

export function escapesAt(level: number): number {
  return 2 ** level - 1;
}

/** Writes `\u0022`, which is how .NET spells a quote in a string, as `\"`. With `deep`, in quoted JSON too. */
export function withPlainQuotes(text: string, { deep }: { deep: boolean }): string {
  return text.replace(/(?<!\\)(\\+)u0022/g, (found, run: string) => {
    // Each quoting has doubled the backslash, and would also have escaped a plain quote.
    const own = run.length & -run.length;
    return own === 1 || deep ? `${run}${"\\".repeat(own - 1)}"` : found;
  });
}

/** Where the value that begins at `start` ends. One that is cut off ends with the text or string around it. */
export function valueEnd(text: string, start: number, level: number): number {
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

/** Rewrites the values of the named fields, but not of those within them, and the text that lies between. */
export function mapFields(
  text: string,
  fields: readonly string[],
  change: (value: string, field: string) => string,
  changeRest = (rest: string): string => rest,
): string {
  const finder = new RegExp(`"(${fields.join("|")})"\\s*:\\s*`, "g");
  let [changed, copied] = ["", 0];
  for (let found = finder.exec(text); found; found = finder.exec(text)) {
    const start = finder.lastIndex;
    const end = valueEnd(text, start, 0);
    changed += changeRest(text.slice(copied, start)) + change(text.slice(start, end), found[1] ?? "");
    finder.lastIndex = copied = end;
  }
  return changed + changeRest(text.slice(copied));
}

function parseString(quoted: string): string | undefined {
  try {
    return JSON.parse(quoted) as string;
  } catch {
    // A report may call itself JSON and not be.
    return undefined;
  }
}

/** Rewrites each string in which `hint` matches. It must be global, and match nothing that can stand outside a string. */
export function mapStrings(text: string, hint: RegExp, change: (value: string) => string): string {
  let [changed, copied, seen] = ["", 0, 0];
  if (!text.includes('"')) return text;
  for (const { index } of text.matchAll(hint)) {
    if (index < seen) continue;
    let start = text.lastIndexOf('"', index);
    while (start > 0 && backslashesBefore(text, start) % 2 === 1) start = text.lastIndexOf('"', start - 1);
    if (start < 0) continue;
    seen = valueEnd(text, start, 0);
    const value = start < copied ? undefined : parseString(text.slice(start, seen));
    const next = value && change(value);
    if (next === value) continue;
    changed += text.slice(copied, start) + JSON.stringify(next);
    copied = seen;
  }
  return changed + text.slice(copied);
}
