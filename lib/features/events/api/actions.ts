import { transaction, type Queryable } from "../../../../db/connection";
import { SignalboxError } from "../../../model/errors";
import type { Call } from "../../../server/route";
import { consoleService } from "../console";
import { moveEvents } from "../storage/move-events";

export const MOVE_MS = 10_000;

/** A request is a time on the collector's row. One that holds events reads it within half a second. */
export function askToFlush(sql: Queryable, id?: string): Promise<{ name: string }[]> {
  return sql<{ name: string }[]>`
    update signalbox.collector set flush_asked_at = clock_timestamp() where id in (
      select id from signalbox.collector
      where ${id ? sql`id = ${id}::uuid` : sql`not stopped and reported_at > now() - interval '10 minutes'`}
      order by id for update)
    returning name`;
}

export async function requestFlush(
  call: Call<unknown, unknown, { id?: string }>,
): Promise<{ asked: number }> {
  const { sql, body, audit, context } = call;
  const asked = await transaction(sql, async (tx) => {
    const rows = await askToFlush(tx, body.id);
    if (body.id && rows.length === 0)
      throw new SignalboxError("not_found", `There is no collector ${body.id}.`);
    await audit(tx, { target: body.id && rows[0]?.name, detail: { collectors: rows.length } });
    return rows.length;
  });
  const own = context.service(consoleService);
  if (!body.id || body.id === own.id) void own.collector.flush();
  return { asked };
}

export async function moveNow({ sql, audit, context }: Call): Promise<{ moved: number }> {
  const aggregate = context.service(consoleService).collector.settings.aggregationEnabled;
  const moved = await moveEvents(sql, { aggregate }, AbortSignal.timeout(MOVE_MS));
  await audit(sql, { detail: { moved } });
  return { moved };
}
