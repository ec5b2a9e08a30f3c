import { readIdentity } from "../../../config/identity";
import type { Pass } from "../../findings";
import { dueAt, isOverdue, periodAfter } from "../due";
import {
  hasFailed,
  withLastCompletions,
  type ExpectationKey,
  type StoredExpectation,
} from "../read-expectations";

/** An outcome is stored within this long of its job's end, unless the database is away. */
const STORED_WITHIN_MS = 10 * 60_000;

export const causeOf = ({ kind, name }: ExpectationKey): string => `did-not-run:${kind}:${name}`;

/** Keeps what history has shown, so that it is not read again until the task next looks overdue. */
async function keepCompletions(
  { sql, now, watchedMs }: Pass,
  before: readonly StoredExpectation[],
  after: readonly StoredExpectation[],
): Promise<void> {
  const rows = after.flatMap(({ kind, name, metAt, searchedTo }, index) => {
    if (metAt !== before[index]?.metAt) return { name, met_at: metAt, searched_to: null };
    const unsearchedMs = now - ((searchedTo ?? metAt)?.getTime() ?? 0);
    const movesOn = kind === "task" && Math.min(watchedMs, unsearchedMs) > 2 * STORED_WITHIN_MS;
    return movesOn ? { name, met_at: metAt, searched_to: new Date(now - STORED_WITHIN_MS) } : [];
  });
  if (rows.length === 0) return;
  await sql`
    update signalbox.expectation e set met_at = found.met_at, searched_to = found.searched_to
    from jsonb_to_recordset(${JSON.stringify(rows)}::text::jsonb) as found (name text, met_at timestamptz, searched_to timestamptz)
    where e.kind = 'task' and e.name = found.name`;
}

/** What fell due during an outage is given a little while to catch up. */
function isCatchingUp(pass: Pass, stored: StoredExpectation): boolean {
  const due = dueAt(stored);
  if (hasFailed(stored) || pass.openAs(causeOf(stored)) || pass.now - due < pass.watchedMs) return false;
  return pass.watchedMs < Math.min(periodAfter(stored.expect, due), pass.thresholds.stalledAfter);
}

/** A held database runs nothing, and its check-ins go to the original. */
async function isHeld({ sql }: Pass): Promise<boolean> {
  const { restored, served, heldEnvironments } = await readIdentity(sql);
  return restored || (!served && heldEnvironments.length > 0);
}

/** Those that are overdue or have failed. History is read only for the tasks that look overdue without it. */
export async function findLate(pass: Pass, all: readonly StoredExpectation[]): Promise<StoredExpectation[]> {
  const isLate = (stored: StoredExpectation): boolean => hasFailed(stored) || isOverdue(stored, pass.now);
  const suspects = all.filter(isLate);
  if (suspects.length === 0 || (await isHeld(pass))) return [];
  const known = await withLastCompletions(pass.sql, suspects);
  if (!pass.preview) await keepCompletions(pass, suspects, known);
  return known.filter((stored) => isLate(stored) && !isCatchingUp(pass, stored));
}
