import { unzipSync } from "fflate";
import { readXlsx, type Workbook } from "hucre/xlsx";
import { messageOf } from "../../../../model/errors";
import { LIMITS } from "../../../../model/limits";
import { cutShort } from "../../../../model/text/words";

const SAVE_AGAIN = "Save it as .xlsx or CSV, and import that.";
const DEFLATED = 8;
const MOST_DEFLATE_GIVES = 1032;
/** Formatting often reaches the last column. Past this one no cell is read. */
const RANGE = "A1:IV1048576";

/** The archive's names and its size unpacked, from its directory. The reader holds each part to the size given there. */
function survey(bytes: Uint8Array): { names: string[]; unpacked: number } {
  const found = { names: Array<string>(), unpacked: 0 };
  unzipSync(bytes, {
    filter({ name, size, originalSize, compression }) {
      found.names.push(name);
      const unstated =
        compression === DEFLATED && !name.endsWith("/") ? (size || bytes.length) * MOST_DEFLATE_GIVES : 0;
      found.unpacked += originalSize || unstated;
      return false;
    },
  });
  return found;
}

/** The workbook, or why it cannot be read. */
export async function openWorkbook(bytes: Uint8Array): Promise<Workbook | string> {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (file.toString("latin1", 0, 2) !== "PK") {
    return file.includes("EncryptedPackage", 0, "utf16le")
      ? "The workbook is encrypted. Save a copy with no password, and import that."
      : `This is an .xls workbook, or another file of an older Office. ${SAVE_AGAIN}`;
  }
  try {
    const { names, unpacked } = survey(bytes);
    if (names.includes("content.xml")) return `This is an OpenDocument file, such as .ods. ${SAVE_AGAIN}`;
    if (names.includes("xl/workbook.bin")) return `This is an .xlsb workbook. ${SAVE_AGAIN}`;
    if (!names.some((name) => name.startsWith("xl/")))
      return `This is an archive, but no .xlsx workbook. ${SAVE_AGAIN}`;
    if (unpacked > LIMITS.unpackedBytes)
      return `The workbook unpacks to more than the limit of ${LIMITS.unpackedBytes / 2 ** 20} MiB. Split it, or save its sheet as CSV.`;
    return await readXlsx(bytes, { readStyles: true, range: RANGE });
  } catch (error) {
    return `The workbook cannot be read (${cutShort(messageOf(error), 200)}). ${SAVE_AGAIN}`;
  }
}
