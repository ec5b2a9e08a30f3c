import { pipeline } from "node:stream/promises";
import { errorCode } from "../../../../db/faults";
import type { JobContext } from "../../../model/jobs/task";
import { PIECE_BYTES } from "./report";

// PostgreSQL's binary COPY. As a parameter each piece would become text, and collecting that garbage took a worker
// several times as long as all the rest.

/** The signature, no flags and no extension. */
const HEADER = Buffer.concat([Buffer.from("PGCOPY\n\xff\r\n\0", "latin1"), Buffer.alloc(8)]);
const TRAILER = Buffer.from([0xff, 0xff]);

export interface Place {
  deliveryId: string;
  render: string;
  start: number;
}

/** A row up to its body: the count of its fields, and each field after its length. */
function rowHead({ deliveryId, render, start }: Place, bodyBytes: number): Buffer {
  const head = Buffer.alloc(46);
  let at = head.writeInt16BE(4);
  at = head.writeBigInt64BE(BigInt(deliveryId), head.writeInt32BE(8, at));
  at = head.writeInt32BE(16, at);
  at += head.write(render.replaceAll("-", ""), at, "hex");
  at = head.writeInt32BE(start, head.writeInt32BE(4, at));
  head.writeInt32BE(bodyBytes, at);
  return head;
}

function* piecesOf({ start }: Place, bytes: Buffer): Generator<[start: number, piece: Buffer]> {
  for (let from = 0; from < bytes.length; from += PIECE_BYTES)
    yield [start + from, bytes.subarray(from, from + PIECE_BYTES)];
}

function* rowsOf(place: Place, bytes: Buffer): Generator<Buffer> {
  yield HEADER;
  for (const [start, piece] of piecesOf(place, bytes)) {
    yield rowHead({ ...place, start }, piece.length);
    yield piece;
  }
  yield TRAILER;
}

const NOT_SUPPORTED = "0A000";

/** Stores these bytes of a report, as one piece or several. */
export async function copyPieces(place: Place, bytes: Buffer, { sql, signal }: JobContext): Promise<void> {
  signal.throwIfAborted();
  try {
    const copy = sql`copy signalbox.report_piece (delivery_id, render, start, body) from stdin (format binary)`;
    await pipeline(rowsOf(place, bytes), await copy.writable(), { signal });
  } catch (error) {
    // PGlite has no such COPY.
    if (errorCode(error) !== NOT_SUPPORTED) throw error;
    for (const [start, piece] of piecesOf(place, bytes))
      await sql`
        insert into signalbox.report_piece (delivery_id, render, start, body)
        values (${place.deliveryId}::bigint, ${place.render}::uuid, ${start}::integer, ${piece}::bytea)`;
  }
}
