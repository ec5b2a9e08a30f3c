// Finds what PostgreSQL cannot: the `:name` parameters, and the lines of faults for which it gives no position.
// Whether the text is one statement that only reads is for the server to say.

export interface Token {
  kind: "word" | "quoted" | "param" | "numbered" | "other";
  /** A word is in lower case, and a parameter has no colon. */
  text: string;
  start: number;
  end: number;
  line: number;
  /** A parameter within a subscript, such as `tags[:n]`, which may be the end of a slice instead. */
  maybeSlice?: boolean;
}

const NAME = String.raw`[\p{L}_][\p{L}\p{N}_]*`;
export const PARAM_NAME = new RegExp(`^${NAME}$`, "u");

const START = new RegExp(
  [
    String.raw`(?<blank>[ \t\n\r\f\v]+|--[^\n\r]*|/\*)`,
    String.raw`(?<quoted>[eE]?'|"|\$(?:[A-Za-z_\P{ASCII}][\w\P{ASCII}]*)?\$)`,
    String.raw`(?<word>[A-Za-z_\P{ASCII}][\w$\P{ASCII}]*)`,
    String.raw`(?<numbered>\$\d+)`,
    String.raw`(?<param>(?<![\p{L}\p{N}_$'")\]]):${NAME}(?:\.${NAME})?(?![\w$'\P{ASCII}]))`,
    String.raw`::|\d+|[^]`,
  ].join("|"),
  "uy",
);

/** Comments nest. */
function endOfComment(sql: string, from: number): number {
  const mark = /\/\*|\*\//g;
  mark.lastIndex = from;
  for (let depth = 1; depth > 0;) {
    const found = mark.exec(sql);
    if (!found) return sql.length;
    depth += found[0] === "/*" ? 1 : -1;
  }
  return mark.lastIndex;
}

function endOfQuoted(sql: string, from: number, opening: string, escapes: boolean): number {
  if (opening.startsWith("$")) {
    const at = sql.indexOf(opening, from);
    return at < 0 ? sql.length : at + opening.length;
  }
  const quote = opening.at(-1);
  for (let at = from; at < sql.length; at++) {
    if (escapes && sql[at] === "\\") at++;
    else if (sql[at] === quote && sql[++at] !== quote) return at;
  }
  return sql.length;
}

/** All but blanks and comments. A string or comment that is never closed runs to the end. */
export function lexSql(sql: string): Token[] {
  const tokens: Token[] = [];
  /** For each open bracket, whether it is a subscript's. */
  const brackets: boolean[] = [];
  for (let start = 0, line = 1, escapes = false; start < sql.length;) {
    START.lastIndex = start;
    const match = START.exec(sql);
    if (!match) break;
    const [first] = match;
    const { blank, quoted, word, numbered, param } = match.groups ?? {};
    const after = start + first.length;
    // A string that follows another goes on with its kind of escapes.
    if (!blank) escapes = /^e'$/i.test(first) || (escapes && first === "'");
    const end = quoted
      ? endOfQuoted(sql, after, quoted, escapes)
      : blank === "/*"
        ? endOfComment(sql, after)
        : after;
    const text = sql.slice(start, end);
    const place = { start, end, line };

    if (first === "[") {
      const before = tokens.at(-1)?.text ?? "";
      brackets.push(before !== "array" && !(brackets.at(-1) === false && ["[", ","].includes(before)));
    } else if (first === "]") brackets.pop();
    if (param) tokens.push({ kind: "param", text: text.slice(1), maybeSlice: brackets.at(-1), ...place });
    else if (word) tokens.push({ kind: "word", text: text.toLowerCase(), ...place });
    else if (!blank)
      tokens.push({ kind: quoted ? "quoted" : numbered ? "numbered" : "other", text, ...place });
    line += text.split("\n").length - 1;
    start = end;
  }
  return tokens;
}
