export interface Page {
  text: string;
  /** The declarations that have no description. */
  undescribed: string[];
}

export function code(value: unknown): string {
  return `\`${typeof value === "string" && value !== "" ? value : JSON.stringify(value)}\``;
}

/** Nothing if there are no rows. A column that is empty throughout is left out. */
export function table(headings: string[], rows: (string | undefined)[][]): string {
  if (rows.length === 0) return "";
  const line = (cells: (string | undefined)[]): string => {
    const shown = cells.filter((_, column) => rows.some((row) => row[column]));
    return `| ${shown.map((cell = "") => cell.replaceAll("|", "\\|")).join(" | ")} |`;
  };
  return [headings, headings.map(() => "---"), ...rows].map(line).join("\n");
}

/** A link to a heading of the same page. */
export function linkTo(heading: string, text = heading): string {
  const anchor = heading.toLowerCase().replace(/[^\w -]/g, "");
  return `[${text}](#${anchor.replaceAll(" ", "-")})`;
}

export function blocks(...parts: (string | false | undefined)[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** `topics` has the words of each topic, in order. An item whose word is in none goes last, under "Other". */
export function byTopic<Item>(
  topics: Record<string, string>,
  items: readonly Item[],
  wordOf: (item: Item) => string,
): [topic: string, items: Item[]][] {
  const listed = Object.values(topics).flatMap((words) => words.split(" "));
  const other = [...new Set(items.map(wordOf))].filter((word) => !listed.includes(word));
  return Object.entries({ ...topics, ...(other.length > 0 && { Other: other.join(" ") }) }).map(
    ([topic, words]) => [
      topic,
      words.split(" ").flatMap((word) => items.filter((item) => wordOf(item) === word)),
    ],
  );
}
