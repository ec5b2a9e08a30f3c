import { strToU8, zipSync } from "fflate";
import { writeOds } from "hucre/ods";
import { writeXlsx } from "hucre/xlsx";
import { randomBytes } from "node:crypto";
import { expect, test } from "vitest";
import { readSheet } from "./read-sheet";

const COLUMNS = ["name", "to", "spread", "paused"];
const read = (bytes, sheet?) => readSheet({ bytes, columns: COLUMNS, sheet });
const cellsOf = async (bytes, sheet?) => (await read(bytes, sheet)).table.rows.map(({ cells }) => cells);

const OPEN_XML = "http://schemas.openxmlformats.org";
const MAIN = `xmlns="${OPEN_XML}/spreadsheetml/2006/main" xmlns:r="${OPEN_XML}/officeDocument/2006/relationships"`;
const relationships = (targets) =>
  `<Relationships xmlns="${OPEN_XML}/package/2006/relationships">${Object.entries(targets)
    .map(
      ([type, target]) =>
        `<Relationship Id="${type}" Type="${OPEN_XML}/officeDocument/2006/relationships/${type}" Target="${target}"/>`,
    )
    .join("")}</Relationships>`;
/** In the order of the cells' `s`: General, h:mm, a short date, a date with its time, [h]:mm:ss and 00000. */
const FORMAT_IDS = [0, 20, 14, 22, 46, 164];

/** A workbook in the XML that spreadsheets write, whose sheet has the header `name` and then this cell. */
function withCell(cell, { strings = "", properties = "", after = "", more = {} } = {}) {
  const parts = {
    "[Content_Types].xml": `<Types xmlns="${OPEN_XML}/package/2006/content-types"/>`,
    "_rels/.rels": relationships({ officeDocument: "xl/workbook.xml" }),
    "xl/_rels/workbook.xml.rels": relationships({
      worksheet: "worksheets/sheet1.xml",
      sharedStrings: "sharedStrings.xml",
      styles: "styles.xml",
    }),
    "xl/workbook.xml": `<workbook ${MAIN}>${properties}<sheets><sheet name="List" sheetId="1" r:id="worksheet"/></sheets></workbook>`,
    "xl/sharedStrings.xml": `<sst ${MAIN}><si><t>Name</t></si>${strings}</sst>`,
    "xl/styles.xml": `<styleSheet ${MAIN}><numFmts><numFmt numFmtId="164" formatCode="00000"/></numFmts><cellXfs>${FORMAT_IDS.map((id) => `<xf numFmtId="${id}"/>`).join("")}</cellXfs></styleSheet>`,
    "xl/worksheets/_rels/sheet1.xml.rels": relationships({ hyperlink: "mailto:old@example.com" }),
    "xl/worksheets/sheet1.xml": `<worksheet ${MAIN}><sheetData><row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="2"><c r="A2" ${cell}</c></row></sheetData>${after}</worksheet>`,
    ...more,
  };
  return zipSync(Object.fromEntries(Object.entries(parts).map(([path, xml]) => [path, strToU8(xml)])), {
    level: 1,
  });
}
const IN_1904 = { properties: '<workbookPr date1904="1"/>' };
const RUNS = '<r><t xml:space="preserve">Sales </t></r><r><rPr><b/></rPr><t>EU</t></r>';

test.each([
  ["a shared string", 't="s"><v>1</v>', "Zoë & co", { strings: "<si><t>Zoë &amp; co</t></si>" }],
  ["an inline string", 't="inlineStr"><is><t>a_x000A_b _x005F_x000D_</t></is>', "a\nb _x000D_"],
  ["shared rich text", 't="s"><v>1</v>', "Sales EU", { strings: `<si>${RUNS}</si>` }],
  ["inline rich text", `t="inlineStr"><is>${RUNS}</is>`, "Sales EU"],
  [
    "text with its reading",
    't="s"><v>1</v>',
    "東京",
    { strings: "<si><t>東京</t><rPh><t>トウキョウ</t></rPh></si>" },
  ],
  [
    "a link whose text was edited",
    't="inlineStr"><is><t>new@example.com</t></is>',
    "new@example.com",
    { after: '<hyperlinks><hyperlink ref="A2" r:id="hyperlink"/></hyperlinks>' },
  ],
  ["a formula's text", 't="str"><f>"a"&amp;"b"</f><v>ab</v>', "ab"],
  ["a formula's number", "><f>0.1+0.2</f><v>0.30000000000000004</v>", "0.3"],
  ["a boolean", 't="b"><v>1</v>', "true"],
  ["a long number", "><v>1.23456789012E+11</v>", "123456789012"],
  ["a number shown with zeros", 's="5"><v>7</v>', "00007"],
  ["a time", 's="1"><v>1.0416666666666666E-2</v>', "0:15:00"],
  ["a time of nought", 's="1"><v>0</v>', "0:00:00"],
  ["a span of days", 's="4"><v>1.5</v>', "36:00:00"],
  ["a date", 's="2"><v>47514</v>', "2030-01-31"],
  ["a date and a time", 's="3"><v>47514.354166666664</v>', "2030-01-31T08:30:00"],
  ["a date in the 1904 system", 's="2"><v>46052</v>', "2030-01-31", IN_1904],
  ["a time in the 1904 system", 's="1"><v>1.0416666666666666E-2</v>', "0:15:00", IN_1904],
  ["the apostrophe of a CSV export", 't="inlineStr"><is><t>\'@daily</t></is>', "@daily"],
])("it reads %s", async (_, cell, name, more?) => {
  expect(await cellsOf(withCell(cell, more))).toEqual([{ name }]);
});

test.each([
  ['t="e"><f>VLOOKUP(1,B:C,2)</f><v>#N/A</v>', "holds the error #N/A"],
  ["><f>B2</f>", "has no value yet"],
  ["><v>1.2345678901234501E+18</v>", "more than 15 digits"],
])("a cell whose value is lost is named: %s", async (cell, words) => {
  const { problems } = (await read(withCell(cell))).table;
  expect(problems).toEqual([{ row: 2, column: "name", message: expect.stringContaining(words) }]);
});

test("a title, empty rows and columns, notes and merged cells leave the rows as they are meant", async () => {
  const rows = [
    ["Reports, by name"],
    [],
    [null, "Name", null, " To ", "Notes"],
    [],
    [null, "A", null, "ann@example.com", "first"],
    [],
    [null, "B", null, null, null, "beside"],
    [null, null, null, null, "below"],
  ];
  const merges = [
    { startRow: 0, endRow: 0, startCol: 0, endCol: 4 },
    { startRow: 2, endRow: 3, startCol: 1, endCol: 1 },
    { startRow: 4, endRow: 6, startCol: 3, endCol: 3 },
  ];
  expect((await read(await writeXlsx({ sheets: [{ name: "List", rows, merges }] }))).table).toEqual({
    sheet: "List",
    rows: [
      { row: 5, cells: { name: "A", to: "ann@example.com" } },
      { row: 7, cells: { name: "B", to: "ann@example.com" } },
    ],
    ignoredColumns: ["Notes"],
    problems: [],
  });
});

const list = (name, more?) => ({
  name,
  rows: [
    ["name", "paused"],
    [name, true],
  ],
  ...more,
});

test("the one visible sheet with such a table is read, and among several one must be named", async () => {
  const others = [
    { name: "Cover", rows: [["Read me"]] },
    {
      name: "People",
      rows: [
        ["Name", "Desk"],
        ["Ann", 4],
      ],
    },
    { name: "Template", rows: [COLUMNS] },
    list("Old", { hidden: true }),
  ];
  const one = await writeXlsx({ sheets: [...others, list("EU")] });
  expect(await cellsOf(one)).toEqual([{ name: "EU", paused: "true" }]);
  expect(await cellsOf(one, "Old")).toEqual([{ name: "Old", paused: "true" }]);
  expect((await read(one, "US")).refusal).toContain('no sheet "US"');

  const two = await writeXlsx({ sheets: [...others, list("EU"), list("US")] });
  expect(await read(two)).toEqual({
    refusal: expect.stringContaining('"EU" and "US"'),
    sheets: ["EU", "US"],
  });
  const hidden = await writeXlsx({ sheets: [others[0], others[3]] });
  expect(await read(hidden)).toEqual({ refusal: expect.stringContaining("hidden"), sheets: ["Old"] });
});

test("other files are refused, each for what it is", async () => {
  const sheets = [list("EU")];
  const xlsx = await writeXlsx({ sheets });
  const refusals = [
    [await writeOds({ sheets }), ".ods"],
    [await writeXlsx({ sheets, encryption: { password: "pw", spinCount: 1 } }), "encrypted"],
    [Buffer.from("d0cf11e0a1b11ae1".padEnd(1024, "0"), "hex"), ".xls workbook"],
    [zipSync({ "all.csv": strToU8("name") }), "an archive"],
    [xlsx.subarray(0, -100), "cannot be read"],
    [await writeXlsx({ sheets: [{ name: "Empty", rows: [] }] }), "no header row"],
  ];
  for (const [bytes, words] of refusals) expect((await read(bytes)).refusal).toContain(words);
});

test("a file that would unpack past the limit is refused, whatever its directory says", async () => {
  const path = "xl/sharedStrings.xml";
  const file = Buffer.from(withCell("><v>1</v>", { more: { [path]: randomBytes(200_000).toString("hex") } }));
  // In an entry of the directory, the size is 22 bytes before the name.
  const stating = (size) => (file.writeUInt32LE(size, file.lastIndexOf(path) - 22), read(file));
  expect((await stating(128 * 2 ** 20)).refusal).toContain("limit of 128 MiB");
  expect((await stating(1000)).refusal).toContain("cannot be read");
});
