// Names and errors come from users, so all text goes through these.

/** What a renderer would make a link or a mention of, whatever is escaped in it. */
const LINK_LIKE =
  /((?:[a-z][a-z\d+.-]{0,30}:\/\/|www\.|[\w.+-]{0,64}@)(?:[^\s`|<>"()[\]\\]*[^\s`|<>"()[\]\\.,;:])?)/gi;
const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;" };

function escaped(words: string): string {
  return words
    .replace(/[\\`*[\]|~$#]|(?<![a-z\d])_|_(?![a-z\d])/gi, "\\$&")
    .replace(/[&<>]/g, (character) => ENTITIES[character] ?? "");
}

/** One line that shows just these words, in a paragraph, a heading or a table's cell. */
export function text(words: string): string {
  return words
    .replace(/[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]+/gu, " ")
    .trim()
    .split(LINK_LIKE)
    .map((part, index) => (index % 2 === 1 ? `\`${part}\`` : escaped(part)))
    .join("")
    .replace(/^(?:[-+=]|(\d+)([.)])(?= |$))/, (mark, number?: string, dot?: string) =>
      number ? `${number}\\${dot}` : `\\${mark}`,
    );
}

export function table(head: readonly string[], rows: readonly (readonly string[])[]): string {
  const line = (cells: readonly string[]): string => `| ${cells.join(" | ")} |`;
  return [line(head), line(head.map(() => "---")), ...rows.map((row) => line(row.map(text)))].join("\n");
}

/** Its fence is longer than any run of backticks in it. */
export function codeBlock(lines: readonly string[]): string {
  const code = lines.join("\n").replace(/(?![\n\t])\p{Cc}/gu, " ");
  const longest = (code.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}text\n${code}\n${fence}`;
}
