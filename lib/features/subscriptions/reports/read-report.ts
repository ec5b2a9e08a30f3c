import type postgres from "postgres";
import type { Queryable } from "../../../../db/connection";
import type { Body } from "../../../destinations/model/declaration";
import { INLINE_BYTES } from "./formats/html";
import { PIECE_BYTES } from "./report";

// A large report is read as fast as its receiver takes it, so a reader holds one slice at a time. None waits for memory:
// once the readers of a process hold HELD_BYTES between them, the others go on with slices of SMALL_BYTES.

const HELD_BYTES = 16 * 2 ** 20;
/** About what a socket buffers. A report that is no longer is read whole, with its row. */
const SMALL_BYTES = 64 * 1024;

let heldBytes = 0;

/** What `reportColumns` selects. */
export interface StoredReport {
  filename: string;
  contentType: string;
  bytes: number;
  inline: boolean;
  /** Null unless the report is small. */
  whole: Buffer | null;
  /** Tells it from a report that has since taken its place. */
  version: string;
}

export interface Slice {
  deliveryId: string;
  version: string;
  start: number;
  length: number;
}

export const lengthOfReport = (sql: Queryable): postgres.Fragment =>
  sql`coalesce(r.bytes, octet_length(r.body))`;

const versionOfReport = (sql: Queryable): postgres.Fragment => sql`extract(epoch from r.created_at)::text`;

/** Of the report `r`. */
export function reportColumns(sql: Queryable): postgres.Fragment {
  return sql`r.filename, r.content_type as "contentType", ${lengthOfReport(sql)} as bytes, ${versionOfReport(sql)} as version,
    (r.format = 'html' and ${lengthOfReport(sql)} <= ${INLINE_BYTES}::integer) is true as inline,
    case when octet_length(r.body) <= ${SMALL_BYTES}::integer then r.body end as whole`;
}

/** A slice ends with its piece, so it may be shorter than asked. It is undefined if the report has gone. */
export async function readSlices(sql: Queryable, slices: readonly Slice[]): Promise<(Buffer | undefined)[]> {
  const statements = slices.map(
    ({ deliveryId, version, start, length }) => sql<{ bytes: Buffer | null }[]>`
      select coalesce(substring(r.body from ${start}::integer + 1 for ${length}::integer), (
        select substring(p.body from ${start}::integer - p.start + 1 for ${length}::integer) from signalbox.report_piece p
        where p.delivery_id = r.delivery_id and p.render = r.render and p.start <= ${start}::integer
        order by p.start desc limit 1)) as bytes
      from signalbox.report r
      where r.delivery_id = ${deliveryId}::bigint and ${versionOfReport(sql)} = ${version}::text`,
  );
  return (await sql.batch(statements)).map(([row]) => (row?.bytes?.length ? row.bytes : undefined));
}

/** `read` gives what `readSlices` would for one slice. `onFault` hears why the body could not be read. */
export function bodyOf(
  deliveryId: string,
  { bytes, whole, version }: StoredReport,
  read: (slice: Slice) => Promise<Buffer | undefined>,
  onFault?: (error: unknown) => void,
): Body {
  async function* slices(): AsyncGenerator<Buffer> {
    for (let start = 0; start < bytes;) {
      const length = heldBytes < HELD_BYTES ? PIECE_BYTES : SMALL_BYTES;
      heldBytes += length;
      try {
        const slice = await read({ deliveryId, version, start, length })
          .then(
            (found) => found ?? Promise.reject(new Error("The report was deleted while it was being read")),
          )
          .catch((error: unknown) => (onFault?.(error), Promise.reject(error)));
        start += slice.length;
        yield slice;
      } finally {
        heldBytes -= length;
      }
    }
  }
  return whole ?? { length: bytes, [Symbol.asyncIterator]: slices };
}
