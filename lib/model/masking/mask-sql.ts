const MASK = "?";

const NAME = String.raw`[A-Za-z_\x80-\uffff][\w$\x80-\uffff]*`;
const DOLLAR_TAG = String.raw`\$(?:[A-Za-z_\x80-\uffff][\w\x80-\uffff]*)?\$`;

/** The start of whatever is masked, or the whole of a name or a parameter, which must not be taken for one. */
function tokenPattern(names: string): RegExp {
  return new RegExp(
    [
      String.raw`(?<string>(?:[EBXN]|U&)?')`,
      `(?<tag>${DOLLAR_TAG})`,
      String.raw`(?<line>--[^\n\r]*)`,
      String.raw`(?<block>/\*)`,
      String.raw`(?<number>(?:0[box][\da-f_]+|(?:\d[\d_]*(?:\.(?!\.)[\d_]*)?|\.\d[\d_]*)(?:e[-+]?\d[\d_]*)?))`,
      String.raw`\$\d+|${names}`,
    ].join("|"),
    "gi",
  );
}

const TOKEN = tokenPattern(`"[^"]*"?|${NAME}`);
/** In prose a double quote may close the statement, an apostrophe opens no string, and a URL has no numbers. */
const TOKEN_AMONG_PROSE = tokenPattern(String.raw`"${NAME}"|${NAME}(?:'(?:[stdm]|re|ve|ll)\b|://[^\s'"]*)?`);

/** A string goes on after a line break, with the escapes that it began with. */
const CONTINUATION = /(?:[ \t\f]|--[^\n\r]*(?=[\n\r]))*[\n\r](?:\s|--[^\n\r]*[\n\r])*'/y;

function stringEnd(sql: string, from: number, hasEscapes: boolean): number {
  for (let at = from; at < sql.length; at++) {
    if (sql[at] === "\\") {
      // Whether this ends a plain string depends on its session's `standard_conforming_strings`.
      if (!hasEscapes && sql[at + 1] === "'") break;
      at++;
    } else if (sql[at] === "'") {
      CONTINUATION.lastIndex = at + 1;
      if (sql[at + 1] === "'") at++;
      else if (CONTINUATION.test(sql)) at = CONTINUATION.lastIndex - 1;
      else return at + 1;
    }
  }
  return sql.length;
}

function commentEnd(sql: string, from: number): number {
  let depth = 1;
  for (const { 0: mark, index } of sql.slice(from).matchAll(/\/\*|\*\//g)) {
    depth += mark === "/*" ? 1 : -1;
    if (depth === 0) return from + index + 2;
  }
  return sql.length;
}

function maskTokens(sql: string, pattern: RegExp): string {
  const tokens = new RegExp(pattern);
  let [masked, copied] = ["", 0];
  for (let found = tokens.exec(sql); found; found = tokens.exec(sql)) {
    const { string, tag, line, block, number } = found.groups ?? {};
    if (!(string ?? tag ?? line ?? block ?? number)) continue;
    let end = tokens.lastIndex;
    if (string) end = stringEnd(sql, end, /^e/i.test(string));
    else if (block) end = commentEnd(sql, end);
    else if (tag) end = sql.includes(tag, end) ? sql.indexOf(tag, end) + tag.length : sql.length;
    masked += sql.slice(copied, found.index) + (line ? `-- ${MASK}` : block ? `/* ${MASK} */` : MASK);
    tokens.lastIndex = copied = end;
  }
  return masked + sql.slice(copied);
}

/**
 * A statement with `?` for each string, number and comment's text. What has no end, as in a statement that
 * `pg_stat_activity` has cut off, is masked to the end of the text.
 */
export function maskSql(sql: string): string {
  return maskTokens(sql, TOKEN);
}

/** The same for a statement that a message goes on after. */
export function maskSqlAmongProse(text: string): string {
  return maskTokens(text, TOKEN_AMONG_PROSE);
}
