import { arrayText } from "../../../../db/array-text";
import { byIndex } from "../../../../db/by-index";
import type { Queryable } from "../../../../db/connection";
import type { Run } from "./run";

interface Row extends Pick<Run, "batch" | "claim" | "node" | "release" | "worker" | "tickMs"> {
  firstPlace: number;
  /** Literals: a multirange, and three arrays. */
  places: string;
  started: string;
  finished: string;
  results: string;
}

/** The places that have a time, as a multirange. */
function placesOf(times: readonly (number | null)[], firstPlace: number): string {
  const ranges: string[] = [];
  let from = 0;
  while (from < times.length) {
    const gap = times.indexOf(null, from);
    const to = gap < 0 ? times.length : gap;
    if (to > from) ranges.push(`[${firstPlace + from},${firstPlace + to})`);
    from = to + 1;
  }
  return `{${ranges.join()}}`;
}

/** The runs have the same batch, claim, worker and tick. */
function toRow(runs: readonly [Run, ...Run[]]): Row {
  const [{ batch, claim, node, release, worker, tickMs }] = runs;
  const firstPlace = Math.min(...runs.map(({ places }) => Math.min(...places)));
  const count = Math.max(...runs.map(({ places }) => Math.max(...places))) - firstPlace + 1;
  const [started, finished] = [
    Array<number | null>(count).fill(null),
    Array<number | null>(count).fill(null),
  ];
  const results = Array<string | undefined>(count).fill(undefined);
  for (const run of runs) {
    run.places.forEach((place, at) => {
      started[place - firstPlace] = run.started[at] as number;
      finished[place - firstPlace] = run.finished[at] as number;
      results[place - firstPlace] = run.results[at];
    });
  }
  // JSON and an array's literal write numbers and nulls alike.
  const literal = (numbers: unknown[]): string => `{${JSON.stringify(numbers).slice(1, -1)}}`;
  const arrays = {
    started: literal(started),
    finished: literal(finished),
    results: arrayText(results, (text) => text),
  };
  return {
    batch,
    claim,
    node,
    release,
    worker,
    tickMs,
    firstPlace,
    places: placesOf(finished, firstPlace),
    ...arrays,
  };
}

/**
 * Stores runs, and returns those that it could not. That is so of one if any of its jobs has left its batch, as a job
 * does that an operator tries to stop, or if its claim is gone. Pass their outcomes to `settle`.
 */
export async function finishRuns(sql: Queryable, runs: readonly Run[]): Promise<Run[]> {
  if (runs.length === 0) return [];
  const alike = new Map<string, [Run, ...Run[]]>();
  // Claims are locked in this order, wherever several are.
  for (const run of runs.toSorted((a, b) => Number(a.batch) - Number(b.batch))) {
    const key = `${run.batch} ${run.claim} ${run.tickMs} ${run.worker}`;
    if (!alike.get(key)?.push(run)) alike.set(key, [run]);
  }
  const parts = [...alike.values()].map((runs) => ({ runs, row: toRow(runs) }));
  const stored = await byIndex(
    sql,
    sql<{ key: string }[]>`
    insert into signalbox.job_run (batch_id, claimed_at, queue, task, rule, first_id, last_id, block, node, release, worker,
      tick, first_place, started, finished, results)
    select c.batch_id, c.claimed_at, c.queue, c.task, c.rule, c.first_id, c.last_id, signalbox.id_block(c.first_id), r.node,
      r.release, r.worker, 'epoch'::timestamptz + r."tickMs" * interval '1 ms', r."firstPlace", r.started, r.finished, r.results
    from jsonb_to_recordset(${JSON.stringify(parts.map(({ row }) => row))}::text::jsonb) as r (batch bigint, claim bigint,
        node text, release text, worker text, "tickMs" bigint, "firstPlace" integer, places int4multirange, started integer[],
        finished integer[], results json[]),
      signalbox.close_places(r.batch, r.claim, r.places) as c
    returning batch_id || ' ' || first_place as key`,
  );
  const done = new Set(stored.map(({ key }) => key));
  return parts.flatMap(({ runs, row }) => (done.has(`${row.batch} ${row.firstPlace}`) ? [] : runs));
}
