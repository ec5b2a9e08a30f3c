const ENTITIES: Record<string, string> = { "&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;" };
const MARKS = Object.fromEntries(Object.entries(ENTITIES).map(([mark, entity]) => [entity, mark]));

function textOfCell(html: string): string {
  return html
    .replaceAll("<br>", " ")
    .replace(/<[^>]*>/g, "")
    .replace(/&\w+;/g, (entity) => MARKS[entity] ?? entity)
    .trim();
}

/** A line for each row, with a bar between cells, and then any words that follow the table. */
function textOfTable(table: string): string {
  const rows = table.split("</tr>");
  const note = textOfCell(rows.pop() ?? "");
  const cellsOf = (row: string): string[] => row.split(/<\/t[dh]>/).slice(0, -1);
  return rows.map((row) => `${cellsOf(row).map(textOfCell).join(" | ")}\n`).join("") + note;
}

/** Both forms of a mail that shows the table of an HTML report below its text. */
export function withTable(text: string, report: string): { text: string; html: string } {
  const table = report.slice(report.indexOf("<table")).replace(/<\/body>\s*<\/html>\s*$/, "");
  const words = text.trimEnd();
  const paragraph = words.replace(/[&<>"]/g, (mark) => ENTITIES[mark] ?? mark).replace(/\r\n?|\n/g, "<br>\n");
  return {
    text: `${words}\n\n${textOfTable(table)}`,
    html: `<!doctype html>\n<html><body>\n<p style="font-family:sans-serif">${paragraph}</p>\n${table}</body></html>\n`,
  };
}
