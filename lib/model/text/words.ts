/** "12,000", or "10,000+" for a count that stopped at a cap. */
export function formatCount(count: number, capped = false): string {
  return `${count.toLocaleString("en-US")}${capped ? "+" : ""}`;
}

/** "1 node is", "12 nodes are". */
export function plural(count: number, one: string, many = `${one}s`): string {
  return `${formatCount(count)} ${count === 1 ? one : many}`;
}

/** "1 job", "1,200 deliveries", "10,000+ jobs". */
export function counted(count: number, noun: string, capped = false): string {
  const many = noun.endsWith("y") ? `${noun.slice(0, -1)}ies` : `${noun}s`;
  return `${formatCount(count, capped)} ${count === 1 ? noun : many}`;
}

/** A text's first `length` characters, with an ellipsis if it has more. */
export function cutShort(text: string, length: number): string {
  return text.length > length ? `${text.slice(0, length)}…` : text;
}

/** "a, b and c", or "a, b, c and 4 more". */
export function listed(items: readonly string[], most = 3): string {
  const shown = items.length > most ? [...items.slice(0, most), `${items.length - most} more`] : items;
  return shown.length < 2 ? shown.join("") : `${shown.slice(0, -1).join(", ")} and ${shown.at(-1)}`;
}
