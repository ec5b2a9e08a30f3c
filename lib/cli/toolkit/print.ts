import type { Page } from "../../model/api/common";
import { formatDuration } from "../../model/duration";
import { printable, printableJson } from "../../runtime/printable";
import { say } from "./output";

export type Row = readonly (string | number)[];

const LONGEST_CELL = 60;

export function print(lines: readonly string[]): void {
  process.stdout.write(lines.map((line) => `${printable(line)}\n`).join(""));
}

export function printJsonText(json: string): void {
  process.stdout.write(`${printableJson(json)}\n`);
}

/** Prints the API's reply for a script, or lines for a person. */
export interface Printer {
  /** Whether `--json` was given. */
  json: boolean;
  printReply<Reply>(reply: Reply, lines: (reply: Reply) => string[]): void;
  printPage<Item>(page: Page<Item>, heading: Row, row: (item: Item) => Row): void;
}

export function createPrinter({ json = false }: { json?: boolean }): Printer {
  const printReply: Printer["printReply"] = (reply, lines) =>
    json ? printJsonText(JSON.stringify(reply)) : print(lines(reply));
  return {
    json,
    printReply,
    printPage(page, heading, row): void {
      printReply(page, ({ items }) => table([heading, ...items.map(row)]));
      if (page.nextCursor && !json) say(`For the next page, add --cursor ${page.nextCursor}`);
    },
  };
}

/** Lines with their cells in columns. One long cell pushes its own line along, and not every line. */
export function table(rows: readonly Row[]): string[] {
  const cells = rows.map((row) => row.map(String));
  const widths = cells.reduce(
    (most, row) => row.map((cell, index) => Math.max(Math.min(cell.length, LONGEST_CELL), most[index] ?? 0)),
    [0],
  );
  return cells.map((row) =>
    row
      .map((cell, index) => cell.padEnd(widths[index] ?? 0))
      .join("  ")
      .trimEnd(),
  );
}

/** Labels beside their values, less those that have none. */
export function details(pairs: readonly (readonly [string, string | number | null | undefined])[]): string[] {
  return table(
    pairs.flatMap(([label, value]) => (value === null || value === undefined ? [] : [[label, value]])),
  );
}

export function indented(lines: readonly string[]): string[] {
  return lines.map((line) => line && `  ${line}`);
}

export function since(time: string): string {
  return formatDuration(Math.max(0, Date.now() - Date.parse(time)));
}
