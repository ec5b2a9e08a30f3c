import type { Queryable } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import type { Settings } from "../../../config/settings";
import { isoTimes } from "../../../model/api/iso-times";
import { withOverrides } from "../event-settings";
import type { BufferLag, EventSummary } from "../model/api";
import { ALLOWANCE_MS, LOST_AFTER_MS } from "../model/collector";
import { worstCase } from "../model/config";
import { nextMoveAt } from "../storage/mover";
import { eventSettingsSince } from "./settings-since";

interface Waiting {
  now: Date;
  buffered: number;
  bufferedSince: Date | null;
  staged: number;
  flushes: number;
  stagedSince: Date | null;
  dropped: number;
}

/** Staged flushes are read from the flush log, which is small and is never behind a mover's work. */
async function readWaiting(sql: Queryable): Promise<Waiting> {
  const [waiting] = await sql<[Waiting]>`
    select now(), buffers.*, staging.*,
      (select coalesce(sum(count), 0)::float8 from signalbox.event_drop where at > now() - interval '1 hour') as dropped
    from (
      select coalesce(sum((status ->> 'buffered')::int8), 0)::float8 as buffered,
        min((status ->> 'oldestAt')::timestamptz) as "bufferedSince"
      from signalbox.collector where reported_at > now() - ${LOST_AFTER_MS}::int * interval '1 ms') buffers, (
      select coalesce(sum(count), 0)::float8 as staged, count(*)::int as flushes, min(oldest_at) as "stagedSince"
      from signalbox.event_flush where moved_at is null and not dropped) staging`;
  return waiting;
}

function lagOf({ now, bufferedSince, stagedSince, dropped }: Waiting, settings: Settings): BufferLag {
  const worstCaseMs = worstCase(withOverrides(settings.engine.events, settings.overrides)).totalMs;
  const times = [bufferedSince, stagedSince].flatMap((since) => since?.getTime() ?? []);
  const lagMs = times.length > 0 ? Math.max(0, now.getTime() - Math.min(...times)) : null;
  return { lagMs, worstCaseMs, late: (lagMs ?? 0) > worstCaseMs + ALLOWANCE_MS, dropped };
}

export async function readBufferLag(sql: Queryable, settings: Settings): Promise<BufferLag> {
  return lagOf(await readWaiting(sql), settings);
}

export async function getEventSummary(sql: Queryable): Promise<EventSummary> {
  const [settings, waiting, [moved]] = await Promise.all([
    readCatalogue(sql),
    readWaiting(sql),
    sql<[Omit<EventSummary["moved"], "lastAt"> & { lastAt: Date | null }]>`
      select coalesce(sum(count), 0)::float8 as events, max(moved_at) as "lastAt",
        percentile_disc(0.5) within group (order by delay) as "medianDelayMs", max(delay) as "longestDelayMs"
      from (
        -- An event that waited under other settings says nothing of these, nor of their worst case.
        select *, case when oldest_at < ${eventSettingsSince(sql)} then null
          else round(date_part('epoch', moved_at - oldest_at) * 1000) end as delay
        from signalbox.event_flush where moved_at > now() - interval '5 minutes') recent`,
  ]);
  const inForce = withOverrides(settings.engine.events, settings.overrides);
  const { buffered, staged, flushes, stagedSince } = isoTimes(waiting);
  return {
    ...lagOf(waiting, settings),
    buffered,
    staged: { events: staged, flushes, oldestAt: stagedSince },
    nextMoveAt: new Date(nextMoveAt(waiting.now.getTime(), inForce)).toISOString(),
    moved: isoTimes(moved),
  };
}
