import { transaction, type Sql } from "../../../../db/connection";
import type { Stop } from "../model/reach";
import type { StepResult } from "../remedies/step";
import type { StoredFinding } from "../stored-finding";

const KEPT = 100;
/** A remedy that has not ended by then has died with its process. */
export const LONGEST_REMEDY_MS = 60_000;

function changeStops(sql: Sql, id: string, change: (stops: Stop[], now: string) => Stop[]): Promise<string> {
  return transaction(sql, async (tx) => {
    const [row] = await tx<[{ stops: Stop[] | null; now: string }]>`
      select stops, to_json(clock_timestamp()) as now from signalbox.finding where id = ${id}::int8 for update`;
    const stops = JSON.stringify(change(row.stops ?? [], row.now).slice(-KEPT));
    await tx`update signalbox.finding set stops = ${stops}::text::json where id = ${id}::int8`;
    return row.now;
  });
}

/** Runs a remedy's steps, and records when, so that the jobs which they stop count among the finding's leftovers. */
export async function recordingStops(
  sql: Sql,
  id: string,
  by: string,
  steps: readonly (() => Promise<StepResult>)[],
): Promise<StepResult[]> {
  const from = await changeStops(sql, id, (stops, now) => [
    ...stops,
    { by, from: now, to: null, bulkIds: [], jobs: [] },
  ]);
  const results: StepResult[] = [];
  try {
    for (const step of steps) results.push(await step());
    return results;
  } finally {
    const [bulkIds, jobs] = [
      results.flatMap(({ bulkId }) => bulkId ?? []),
      results.flatMap(({ killed = [] }) => killed),
    ];
    await changeStops(sql, id, (stops, to) =>
      stops.map((stop) => (stop.from === from ? { by, from, to, bulkIds, jobs } : stop)),
    );
  }
}

export function isBeingRemedied({ stops }: StoredFinding, now: number): boolean {
  return stops?.some(({ from, to }) => to === null && now - Date.parse(from) < LONGEST_REMEDY_MS) ?? false;
}
