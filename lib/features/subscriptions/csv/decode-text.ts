// Node's own TextDecoder knows fewer encodings, and in Node 20 reads Windows-1252 as Latin-1.
import { getBOMEncoding, legacyHookDecode, normalizeEncoding, TextDecoder } from "@exodus/bytes/encoding.js";
import { SignalboxError } from "../../../model/errors";

/** The file is not text in the encoding that it was read in. */
export class EncodingError extends SignalboxError {
  constructor(cause: string) {
    super("invalid", `${cause} Give the file's encoding, such as windows-1252, or save it as UTF-8.`);
  }
}

/** The text of a file, in the encoding of its byte order mark, or else in the one given. Nothing is guessed. */
export function decodeText(bytes: Buffer, given = "utf-8"): string {
  const named = normalizeEncoding(given);
  if (!named || named === "replacement") throw new EncodingError(`"${given}" is not a known encoding.`);
  const encoding = getBOMEncoding(bytes) ?? named;
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    const [readable = ""] = legacyHookDecode(bytes, encoding).split("\ufffd", 1);
    throw new EncodingError(`Line ${readable.split(/\r\n?|\n/).length} is not ${encoding.toUpperCase()}.`);
  }
}
