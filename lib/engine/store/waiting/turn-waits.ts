import type { Queryable } from "../../../../db/connection";
import { formatDuration } from "../../../model/duration";
import type { WaitingFor } from "../../../model/job";
import type { JobState } from "../../../model/states";
import { formatCount } from "../../../model/words";

interface TurnWait {
  id: string;
  waitsFor: "snooze" | "callback" | "work-items";
  dueInMs: number;
  total: number;
  ended: number;
  inFlight: number;
  failed: number;
  stopping: boolean;
}

function describe({
  waitsFor,
  dueInMs,
  total,
  ended,
  inFlight,
  failed,
  stopping,
}: TurnWait): WaitingFor | null {
  const due = formatDuration(dueInMs);
  if (waitsFor === "snooze") {
    return dueInMs > 0
      ? { reason: "not-due", message: `It has snoozed, and is due in ${due}`, cause: null }
      : null;
  }
  if (waitsFor === "callback") {
    return {
      reason: "callback",
      message: `Waiting for its callback, which times out in ${due}`,
      cause: null,
    };
  }
  const message = stopping
    ? `Too many targets have failed (${formatCount(failed)}). Waiting for the ${formatCount(inFlight)} in flight to end`
    : `Waiting for its work items: ${formatCount(ended)} of ${formatCount(total)} targets have ended, and ${formatCount(inFlight)} are in flight`;
  return { reason: "work-items", message, cause: null };
}

/** Why those of these jobs wait that their handlers have told to, by id. */
export async function readTurnWaits(
  sql: Queryable,
  jobs: readonly { id?: string; state?: JobState }[],
): Promise<Map<string, WaitingFor | null>> {
  const ids = jobs.flatMap(({ id, state }) =>
    id && (state === "parked" || state === "scheduled") ? id : [],
  );
  if (ids.length === 0) return new Map();
  const rows = await sql<TurnWait[]>`
    select j.id, j.waits_for as "waitsFor", date_part('epoch', j.run_at - now()) * 1000 as "dueInMs",
      f.total, f.started - f.in_flight as ended, f.in_flight as "inFlight", f.failed, f.state = 'stopping' as stopping
    from signalbox.job j left join signalbox.fan_out f on j.waits_for = 'work-items' and f.id = j.parked_on
    where j.id = any (${ids}::bigint[]) and j.waits_for is not null`;
  return new Map(rows.map((row) => [row.id, describe(row)]));
}
