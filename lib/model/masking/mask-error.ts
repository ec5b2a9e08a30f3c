import { maskSql } from "./mask-sql";
import { maskAnswers, withoutUrlPaths } from "./mask-url";

const MASK = "…";
const MOST_VALUES = 1000;
/** No finding quotes more, and the patterns would be slow on a long text. */
const LONGEST = 4000;

/** A statement runs to the end of its line. Prose such as "could not update the user" has none of these shapes. */
const STATEMENT =
  /\b(?:select\s.*?\bfrom\s|select\s+(?:['\d]|[\w.]+\()|insert\s+into\s|update\s+\S+\s+set\s|delete\s+from\s|merge\s+into\s|where\s+\S+\s*(?:[<>!]?=|in\s*\(|i?like\s')).*/gi;

/** Where PostgreSQL, database libraries and `JSON.parse` repeat a value. The names that they quote stay. */
const QUOTED_VALUES = [
  [/\b((?:invalid|malformed) [^:\n]{1,80}: |out of range: |at or near |invalid value )".*/g, `$1"${MASK}"`],
  [/\bvalue ".*" is out of range/g, `value "${MASK}" is out of range`],
  [/(\bKey \(.*?\)=|\bFailing row contains )\((?:.*\)|.*)/g, `$1(${MASK})`],
  [/^params: .*/gms, `params: ${MASK}`],
  [/(Unexpected token .*?, )(?:\.\.\.)?".*/g, `$1"${MASK}" is not valid JSON`],
] as const;

function leavesOf(payload: unknown): [key: string, value: string | number][] {
  const leaves: [string, string | number][] = [];
  const entries: [string, unknown][] = [["", payload]];
  for (const [key, value] of entries) {
    if (typeof value === "string" || typeof value === "number") leaves.push([key, value]);
    else if (value && typeof value === "object")
      entries.push(...Object.entries(value).slice(0, Math.max(0, MOST_VALUES - entries.length)));
  }
  return leaves;
}

/** A short word or number may well be the message's own, so it is masked only in quotes or after its key. */
function withoutValues(message: string, payload: unknown): string {
  const escaped = (text: string): string => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");
  const patterns = leavesOf(payload)
    // Of a value with several lines, a message that is cut to one still has the first.
    .flatMap(([key, value]) =>
      [String(value), JSON.stringify(String(value)).slice(1, -1), String(value).split("\n")[0] ?? ""].map(
        (text) => ({ key, text }),
      ),
    )
    .filter(({ text }) => text.trim() !== "" && text !== message && message.includes(text))
    .sort((a, b) => b.text.length - a.text.length)
    .map(({ key, text }) => {
      if (text.length >= (/^[a-z]+$/.test(text) ? 12 : 6)) return escaped(text);
      const afterKey = `(?<=\\b${escaped(key)}"?(?:: ?|=))${escaped(text)}\\b`;
      return `(?<=["'\`])${escaped(text)}(?=["'\`])${key && `|${afterKey}`}`;
    });
  return patterns.length > 0 ? message.replace(new RegExp(patterns.join("|"), "g"), MASK) : message;
}

/** An error's message as a finding may quote it: without URLs' paths, SQL's literals, or the values of its job's payload. */
export function maskError(message: string, payload?: unknown): string {
  const plain = QUOTED_VALUES.reduce(
    (text, [pattern, mask]) => text.replace(pattern, mask),
    withoutUrlPaths(maskAnswers(message.slice(0, LONGEST))).replace(STATEMENT, maskSql),
  );
  return withoutValues(plain, payload);
}
