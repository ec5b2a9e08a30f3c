import { stringify } from "csv-stringify/sync";
import fc from "fast-check";
import iconv from "iconv-lite";
import { expect, test } from "vitest";
import { isSignalboxError } from "../../../model/errors";
import { readTable } from "./read-table";

const COLUMNS = ["name", "cron", "params"];

test("a table is read back whatever its delimiter, line ending, encoding and title", async () => {
  const cell = fc
    .string({ unit: fc.constantFrom(...'a7é€,;|\t"\n {}'), maxLength: 8 })
    .map((text) => `x${text}y`);
  const form = fc.record({
    delimiter: fc.constantFrom(",", ";", "\t", "|"),
    ending: fc.constantFrom("\n", "\r\n", "\r"),
    encoding: fc.constantFrom("utf8", "utf-16le", "utf-16be", "windows-1252"),
    addBOM: fc.boolean(),
    title: fc.constantFrom([], ["Reports, by name"], ["sep=;", ""]),
    order: fc.shuffledSubarray(COLUMNS, { minLength: 3 }),
  });
  const rows = fc.array(fc.record({ name: cell, cron: cell, params: cell }), { maxLength: 4 });
  const property = fc.asyncProperty(
    form,
    rows,
    async ({ delimiter, ending, encoding, addBOM, title, order }, records) => {
      const table = stringify(records, {
        header: true,
        columns: order,
        delimiter,
        record_delimiter: ending,
        quoted_match: /\n/,
      });
      const read = await readTable(
        iconv.encode([...title, table].join(ending), encoding, { addBOM }),
        COLUMNS,
        addBOM && encoding.startsWith("utf") ? undefined : encoding,
      );
      expect([read.problems, read.rows.map(({ cells }) => cells)]).toEqual([[], records]);
    },
  );
  await fc.assert(property, { seed: 9, numRuns: 150 });
});

test("any bytes give a table or a refusal", async () => {
  const pieces = [
    "name",
    "cron",
    ",",
    ";",
    "\t",
    '"',
    "\r",
    "\n",
    "\0",
    "\xff\xfe",
    "\xef\xbb\xbf",
    "\xc3",
    "\xe9",
    " ",
  ];
  const nearly = fc
    .string({ unit: fc.constantFrom(...pieces), maxLength: 30 })
    .map((text) => Buffer.from(text, "latin1"));
  const property = fc.asyncProperty(fc.oneof(nearly, fc.uint8Array()), (bytes) =>
    readTable(Buffer.from(bytes), COLUMNS).then(
      ({ rows }) => rows.every(({ row }) => row > 1),
      isSignalboxError,
    ),
  );
  await fc.assert(property, { seed: 9, numRuns: 600 });
});
