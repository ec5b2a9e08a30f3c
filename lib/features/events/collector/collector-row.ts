import type { Queryable } from "../../../../db/connection";
import type { CollectorKind } from "../model/collector";
import type { Source } from "../storage/staging";
import type { Collector } from "./collector";

/** An idle node or console writes its status this often, and one that has missed three times is lost. */
export const HEARTBEAT_MS = 10_000;
export const LOST_AFTER_MS = 3 * HEARTBEAT_MS;

interface RowState {
  kind: CollectorKind;
  changed: boolean;
  stopped: boolean;
}

/**
 * Writes a collector's status and drops, and returns when a flush was last asked of it. The counts are totals, so
 * a write that failed, or that arrived though it seemed to fail, needs no care.
 */
export async function writeCollectorRow(
  sql: Queryable,
  { id, name, originMs }: Source,
  collector: Collector,
  { kind, changed, stopped }: RowState,
): Promise<Date | null> {
  const iso = (at: number): string => new Date(originMs + at).toISOString();
  const drops = [...collector.counts.drops].map(([cause, each]) => ({ cause, ...each, at: iso(each.at) }));
  const [row] = await sql<[{ askedAt: Date | null }]>`
    with drops as (
      insert into signalbox.event_drop as d (collector_id, cause, count, at, detail)
      select ${id}::uuid, * from json_to_recordset(${JSON.stringify(drops)}::text::json)
        as given (cause text, count int8, at timestamptz, detail text)
      on conflict (collector_id, cause) do update set count = excluded.count, at = excluded.at, detail = excluded.detail
      where d.count < excluded.count)
    insert into signalbox.collector as c (id, name, kind, stopped, reported_at, changed_at, settled_below, status)
    values (${id}::uuid, ${name}, ${kind}, ${stopped}::boolean, now(), now(), ${collector.settledBelow}::int8,
      ${JSON.stringify(collector.status(iso))}::text::json)
    on conflict (id) do update set stopped = excluded.stopped, reported_at = now(), status = excluded.status,
      settled_below = excluded.settled_below, changed_at = case when ${changed}::boolean then now() else c.changed_at end
    returning flush_asked_at as "askedAt"`;
  return row.askedAt;
}
