// A spreadsheet takes a cell that starts with = + - or @ for a formula, and an import drops the spaces around a
// cell. An apostrophe at that end protects the text from both. Text that already has apostrophes there gets
// one more, so that any value comes back exactly.

const RISKY_START = /^'*[=+\-@＝＋－＠\s]/;
const RISKY_END = /\s'*$/;

export function guardCell(text: string): string {
  const ended = RISKY_END.test(text) ? `${text}'` : text;
  return RISKY_START.test(ended) ? `'${ended}` : ended;
}

export function unguardCell(cell: string): string {
  const trimmed = cell.trim();
  const text = trimmed.startsWith("'") && RISKY_START.test(trimmed) ? trimmed.slice(1) : trimmed;
  return text.endsWith("'") && RISKY_END.test(text) ? text.slice(0, -1) : text;
}
