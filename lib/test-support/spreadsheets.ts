import { parse } from "csv-parse/sync";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";

/** Has LibreOffice open a file and save it in another format: an extension, with a filter and its options if need be. */
export async function resave(file: Uint8Array | string, extension: string, format: string): Promise<Buffer> {
  const folder = await mkdtemp(join(tmpdir(), "signalbox-office-"));
  try {
    const [input, out] = [join(folder, `file.${extension}`), join(folder, "out")];
    await writeFile(input, file);
    // With a shared profile, a second run would hand its work to the first.
    const profile = `-env:UserInstallation=${pathToFileURL(join(folder, "profile")).href}`;
    // CSV is UTF-8, and its cells are taken as if they were typed in American English.
    const typed = extension === "csv" ? ["--infilter=CSV:44,34,76,1,,1033,false,true"] : [];
    const args = [profile, ...typed, "--headless", "--convert-to", format, "--outdir", out, input];
    await promisify(execFile)("soffice", args, { env: { ...process.env, LC_ALL: "C.UTF-8" } });
    return await readFile(join(out, `file.${format.split(":")[0]}`));
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

export interface ShownCell {
  /** As the cell shows it: `12.50`, `2030-01-31`, `TRUE`. */
  text: string;
  /** False for a number, a date, a boolean and an empty cell. */
  isText: boolean;
}

/** The cells of a workbook's first sheet, as LibreOffice reads them. It takes a few seconds. */
export async function readSheet(xlsx: Uint8Array): Promise<ShownCell[][]> {
  // Commas, UTF-8, quotes around every cell of text, and values as they are shown.
  const csv = await resave(xlsx, "xlsx", "csv:Text - txt - csv (StarCalc):44,34,76,1,,0,true,true,true");
  const quoted: boolean[] = [];
  const rows = parse(csv, { cast: (text, { quoting }) => (quoted.push(quoting), text) });
  let at = 0;
  return rows.map((row) => row.map((text) => ({ text, isText: quoted[at++] === true })));
}
