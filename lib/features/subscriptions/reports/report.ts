import { deliveryError } from "../../../destinations/delivery-error";
import { safeFilename } from "../../../destinations/filenames";
import { messageOf } from "../../../model/errors";
import { LIMITS } from "../../../model/limits";
import type { Format } from "../../../model/rows";

export interface Report {
  filename: string;
  contentType: string;
  /** A long stream stays one. It throws once it passes the limit. */
  body: Buffer | AsyncIterable<Buffer>;
  /** Set if it was written from rows. */
  format?: Format;
}

/** A report that is longer is stored in pieces of this length. */
export const PIECE_BYTES = 256 * 1024;

const MEDIA_TYPE = /^[\w.+-]+\/[\w.+-]+( *;[\x20-\x7e]*)?$/;

export function badReport(message: string, cause = "bad-report"): Error {
  return deliveryError(message, { cause, permanent: true });
}

export function jsonBytes(value: unknown, replacer?: (key: string, value: unknown) => unknown): Buffer {
  try {
    return Buffer.from(JSON.stringify(value, replacer) ?? "null");
  } catch (error) {
    throw badReport(`The task's result cannot be written as JSON: ${messageOf(error)}`);
  }
}

function checkLength(bytes: number): void {
  if (bytes <= LIMITS.reportBytes) return;
  throw badReport(
    `The report is larger than the limit of ${LIMITS.reportBytes / 2 ** 20} MiB`,
    "report-too-large",
  );
}

/** Every piece but the last is full. The last may be empty. */
async function* piecesOf(chunks: AsyncIterable<string | Uint8Array>): AsyncGenerator<Buffer> {
  let [piece, filled, length] = [Buffer.allocUnsafe(PIECE_BYTES), 0, 0];
  for await (const chunk of chunks) {
    const bytes = Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
    checkLength((length += bytes.length));
    for (let from = 0; from < bytes.length;) {
      const copied = bytes.copy(piece, filled, from);
      from += copied;
      filled += copied;
      if (filled < PIECE_BYTES) continue;
      yield piece;
      [piece, filled] = [Buffer.allocUnsafe(PIECE_BYTES), 0];
    }
  }
  yield piece.subarray(0, filled);
}

async function* rejoin(first: Buffer, rest: AsyncGenerator<Buffer>): AsyncGenerator<Buffer> {
  try {
    yield first;
    yield* rest;
  } finally {
    await rest.return(undefined);
  }
}

async function bytesOf(body: unknown): Promise<Report["body"]> {
  if (typeof body === "string") return Buffer.from(body);
  if (body instanceof ArrayBuffer) return Buffer.from(body);
  if (ArrayBuffer.isView(body)) return Buffer.from(body.buffer, body.byteOffset, body.byteLength);
  const stream: unknown = body instanceof Blob ? body.stream() : body;
  if (!(Symbol.asyncIterator in Object(stream))) return jsonBytes(body);
  const pieces = piecesOf(stream as AsyncIterable<string | Uint8Array>);
  const first: Buffer = (await pieces.next()).value;
  return first.length < PIECE_BYTES ? first : rejoin(first, pieces);
}

async function readResult(result: unknown, name: string): Promise<Report> {
  const { filename, contentType, body } = Object(result) as Record<string, unknown>;
  if (body === undefined || (typeof filename !== "string" && typeof contentType !== "string")) {
    const json = jsonBytes(result);
    return { filename: safeFilename(`${name}.json`), contentType: "application/json", body: json };
  }
  const type =
    contentType ?? (typeof body === "string" ? "text/plain; charset=utf-8" : "application/octet-stream");
  if (typeof type !== "string" || type.length > 200 || !MEDIA_TYPE.test(type)) {
    throw badReport(
      `contentType: expected a media type such as "text/csv", not "${String(type).slice(0, 100)}"`,
    );
  }
  return {
    filename: safeFilename(typeof filename === "string" ? filename : name),
    contentType: type,
    body: await bytesOf(body),
  };
}

/** Whether a task has nothing to report: it returned no value, or a file with no body. An empty text or list is a report. */
export function isNothing(result: unknown): boolean {
  if (result === undefined || result === null) return true;
  const file = Object(result) as Record<string, unknown>;
  const isFile = typeof file.filename === "string" || typeof file.contentType === "string";
  return isFile && "body" in file && (file.body === undefined || file.body === null);
}

/** What a subscription's task returned, as a file: `{ filename, contentType, body }`, or else any JSON. */
export async function toReport(result: unknown, subscriptionName: string): Promise<Report> {
  const report = await readResult(result, subscriptionName);
  if (Buffer.isBuffer(report.body)) checkLength(report.body.length);
  return report;
}
