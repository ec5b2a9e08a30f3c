import type { Queryable } from "../../../db/connection";
import { formatDuration, parseDuration } from "../../model/duration";
import { SignalboxError } from "../../model/errors";
import { DEFAULT_LOOK_BACK, LONGEST_LOOK_BACK, type RangeQuery } from "./model/api";
import { chooseSteps, type Steps } from "./rollups/tiers";

const LONGEST_MS = parseDuration(LONGEST_LOOK_BACK) ?? 0;
const DEFAULT_MS = parseDuration(DEFAULT_LOOK_BACK) ?? 0;

export interface Range extends Steps {
  now: number;
}

/** The steps of the range that was asked for, up to now by the database's clock. */
export async function resolveRange(sql: Queryable, query: RangeQuery): Promise<Range> {
  const [clock] = await sql<[{ now: Date }]>`select now()`;
  const now = clock.now.getTime();
  const to = Math.min(query.to?.getTime() ?? now, now);
  const from = query.from?.getTime() ?? to - (query.range ?? DEFAULT_MS);
  const refuse = (problem: string): SignalboxError => new SignalboxError("invalid", `from: ${problem}`);
  if (query.from && query.range !== undefined) throw refuse("give either from or range, not both");
  if (from >= now) throw refuse("is in the future");
  if (from >= to) throw refuse("must be before to");
  if (to - from > LONGEST_MS)
    throw refuse(`the range is longer than the limit of ${formatDuration(LONGEST_MS)}`);
  if (from < 0) throw refuse("is before 1970");
  return { ...chooseSteps(from, to, now), now };
}

export function describeRange({ from, to, stepMs }: Range): { from: string; to: string; stepMs: number } {
  return { from: new Date(from).toISOString(), to: new Date(to).toISOString(), stepMs };
}

/** The mean number of workers at a step. The last may be under way, and nodes write it up to a second late. */
export function meanWorkers(heldMs: number, step: number, { from, stepMs, now }: Range): number {
  const elapsed = Math.min(stepMs, Math.max(now - from - step * stepMs, 1000));
  return Math.round((heldMs / elapsed) * 1000) / 1000;
}
