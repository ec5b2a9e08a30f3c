import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import type { Page } from "../../../model/api/common";
import { toStorable } from "../../../model/text/storable-text";
import { cutShort } from "../../../model/text/words";
import { idSchema } from "../../../model/validate";
import { decodeCursor, toPage } from "../../../server/paging";
import type { Message, MessageQuery } from "../model/api";
import { keepMs } from "../model/config";

const PREVIEW_LENGTH = 200;

/** The newest first. */
export async function listMessages(
  sql: Queryable,
  { key, limit, cursor }: MessageQuery,
): Promise<Page<Message>> {
  const last = decodeCursor(idSchema, cursor);
  const rows = await sql<{ id: string; key: string; start: string; sentAt: Date }[]>`
    select id, key, left(data, ${PREVIEW_LENGTH + 1}::integer) as start, sent_at as "sentAt" from signalbox.message
    where true ${key === undefined ? sql`` : sql`and key = ${key}::text`} ${last ? sql`and id < ${last}::bigint` : sql``}
    order by id desc limit ${limit + 1}::integer`;
  const keep = keepMs((await readCatalogue(sql)).engine);
  return toPage(
    rows,
    limit,
    ({ id }) => id,
    ({ start, sentAt, ...message }) => ({
      ...message,
      dataPreview: toStorable(cutShort(start, PREVIEW_LENGTH)),
      sentAt: sentAt.toISOString(),
      expiresAt: new Date(sentAt.getTime() + keep).toISOString(),
    }),
  );
}
