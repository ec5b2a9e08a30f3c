const SHOWN_WHOLE = 200;
const CONTEXT = 30;
const LONGEST = 1000;

type Pair = [from: string, to: string];

/** With no half of a character at its ends. */
function slice(text: string, start: number, end: number): string {
  return text.slice(start, end).replace(/\p{Surrogate}/gu, "");
}

function cut(text: string): string {
  return text.length > LONGEST
    ? `${slice(text, 0, LONGEST)}… (${text.length - LONGEST} more characters)`
    : text;
}

/** Without most of the start and the end that both share. */
function middles([from, to]: Pair): Pair {
  const shorter = Math.min(from.length, to.length);
  let [start, end] = [0, 0];
  while (start < shorter && from[start] === to[start]) start++;
  while (start + end < shorter && from.at(-1 - end) === to.at(-1 - end)) end++;
  const [head, tail] = [Math.max(0, start - CONTEXT), Math.max(0, end - CONTEXT)];
  const middle = (text: string): string =>
    `${head ? "…" : ""}${slice(text, head, text.length - tail)}${tail ? "…" : ""}`;
  return [middle(from), middle(to)];
}

/** Of a list of addresses or of JSON, the items that the other side lacks. */
function ownItems(text: string, other: string): string {
  const itemsOf = (list: string): string[] => list.split(/[,;\n]/).map((item) => item.trim());
  const unmatched = new Map<string, number>();
  for (const item of itemsOf(other)) unmatched.set(item, (unmatched.get(item) ?? 0) + 1);
  const isShared = (item: string): boolean => {
    const left = unmatched.get(item) ?? 0;
    unmatched.set(item, left - 1);
    return left > 0;
  };
  return itemsOf(text)
    .map((item) => (isShared(item) ? "…" : item))
    .filter((item, index, items) => item !== "…" || items[index - 1] !== "…")
    .join(", ");
}

/** Two values that differ, short enough to show, and with what differs still in them. */
export function excerpts(from: string, to: string): Pair {
  const longest = (pair: Pair): number => Math.max(pair[0].length, pair[1].length);
  if (longest([from, to]) <= SHOWN_WHOLE) return [from, to];
  let pair = middles([from, to]);
  if (longest(pair) > SHOWN_WHOLE) {
    const items = middles([ownItems(from, to), ownItems(to, from)]);
    if (items[0] !== items[1] && longest(items) < longest(pair)) pair = items;
  }
  return [cut(pair[0]), cut(pair[1])];
}
