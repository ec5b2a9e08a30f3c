import { isUtf8 } from "node:buffer";
// Node 20's own TextDecoder reads Windows-1252 as Latin-1, and so loses the euro sign and curly quotes.
import iconv from "iconv-lite";
import { SignalboxError } from "../../model/errors";

/** An .xlsx or .ods file is a zip archive, and an .xls file a compound document. */
const WORKBOOK = /^(504b0304|d0cf11e0)/;

function encodingOf(bytes: Buffer): "utf8" | "utf-16le" | "utf-16be" | "windows-1252" {
  const start = bytes.toString("hex", 0, 4);
  if (WORKBOOK.test(start))
    throw new SignalboxError("invalid", "This is a workbook. Save it as CSV, and import that.");
  if (start.startsWith("fffe")) return "utf-16le";
  if (start.startsWith("feff")) return "utf-16be";
  // With no mark, UTF-16 shows by the zero in each ASCII character of the header.
  const zeros = [...bytes.subarray(0, 400).entries()].filter(([, byte]) => byte === 0);
  if (zeros.length > Math.min(bytes.length, 400) / 8) {
    return zeros.filter(([index]) => index % 2).length > zeros.length / 2 ? "utf-16le" : "utf-16be";
  }
  return isUtf8(bytes) || start.startsWith("efbbbf") ? "utf8" : "windows-1252";
}

/** The text of a file as a spreadsheet or an editor saved it. */
export function decodeText(bytes: Buffer): string {
  const encoding = encodingOf(bytes);
  const text = iconv.decode(bytes, encoding);
  // Guessing on would store a garbled name, which would then match no existing subscription.
  const mixed =
    encoding === "windows-1252" && /\xc3[\x80-\xbf]|\xe2\x80[\x80-\xbf]/.test(bytes.toString("latin1"));
  if (mixed || (encoding === "utf8" && !isUtf8(bytes))) {
    const line = bytes
      .toString("latin1")
      .split("\n")
      .findIndex((each) => !isUtf8(Buffer.from(each, "latin1")));
    const message = `Line ${line + 1} is not UTF-8, though other lines are. Save the file as UTF-8, and check its accents.`;
    throw new SignalboxError("invalid", message);
  }
  // DOS programs end a file with Ctrl-Z.
  return text.endsWith("\x1a") ? text.slice(0, -1) : text;
}
