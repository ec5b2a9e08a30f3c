import { readIdentity } from "../../../config/identity";
import type { Pass } from "../../findings";
import { dueAt, isOverdue, periodAfter, seenToAt } from "../due";
import {
  hasFailed,
  withLastCompletions,
  type ExpectationKey,
  type StoredExpectation,
} from "../read-expectations";
import { searchHistory } from "./search-history";

/** Any more share one finding. So many at once have a common cause, and an alert for each would bury it. */
export const ONE_BY_ONE = 20;
const FRESH_AT_MOST_MS = 15_000;
const SHARED_EVERY_PASSES = 10;
const ALL_READ_AT = "did-not-run:all-read-at";
/** An outcome is stored within this long of its job's end, unless the database is away. */
const STORED_WITHIN_MS = 10 * 60_000;

export const causeOf = ({ kind, name }: ExpectationKey): string => `did-not-run:${kind}:${name}`;

/** Keeps what history has shown, so that it is not read again until the task next looks overdue. */
async function keepCompletions(
  { sql, now, watchedMs }: Pass,
  before: readonly StoredExpectation[],
  after: readonly StoredExpectation[],
): Promise<void> {
  const rows = after.flatMap(({ kind, name, metAt, searchedTo, unreadBefore }, index) => {
    if (metAt !== before[index]?.metAt) return { name, met_at: metAt, searched_to: null };
    const unsearchedMs = now - ((searchedTo ?? metAt)?.getTime() ?? 0);
    const movesOn =
      kind === "task" && !unreadBefore && Math.min(watchedMs, unsearchedMs) > 2 * STORED_WITHIN_MS;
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

/** A success or a skip closes a finding, even if the next is due sooner than a finding can close. */
function isFresh({ now, thresholds }: Pass, stored: StoredExpectation): boolean {
  const closesInMs = Math.min(thresholds.closeAfter + 3 * thresholds.interval, FRESH_AT_MOST_MS);
  return !hasFailed(stored) && now - seenToAt(stored) < closesInMs;
}

/** A held database runs nothing, and its check-ins go to the original. */
async function isHeld({ sql }: Pass): Promise<boolean> {
  const { restored, served, heldEnvironments } = await readIdentity(sql);
  return restored || (!served && heldEnvironments.length > 0);
}

/** Those that are overdue or have failed, with any that has a finding first. */
export async function findLate(pass: Pass, all: readonly StoredExpectation[]): Promise<StoredExpectation[]> {
  const { now, thresholds } = pass;
  const isLate = (stored: StoredExpectation): boolean => hasFailed(stored) || isOverdue(stored, now);
  const isOpen = (stored: StoredExpectation): number => Number(pass.openAs(causeOf(stored)) !== undefined);
  const suspects = all.filter(isLate).sort((a, b) => isOpen(b) - isOpen(a));
  if (suspects.length === 0 || (await isHeld(pass))) return [];

  // History is read only for the tasks that look overdue without it, and seldom for those that share a finding.
  const allReadAt = pass.recall<number>(ALL_READ_AT) ?? 0;
  const readsAll = Math.abs(now - allReadAt) >= SHARED_EVERY_PASSES * thresholds.interval;
  const canWait = (stored: StoredExpectation, place: number): boolean =>
    !readsAll && place >= ONE_BY_ONE && isOverdue(stored, allReadAt);
  const toRead = suspects.filter((stored, place) => !canWait(stored, place));
  const read = await searchHistory(pass, await withLastCompletions(pass.sql, toRead), suspects);
  if (!pass.preview) await keepCompletions(pass, toRead, read);
  if (readsAll) pass.remember(ALL_READ_AT, now);
  const isSure = (stored: StoredExpectation): boolean =>
    stored.knownTo === undefined || isOverdue(stored, stored.knownTo) || isOpen(stored) > 0;
  return [...read.filter(isLate).filter(isSure), ...suspects.filter(canWait)].filter(
    (stored) => !isFresh(pass, stored) && !isCatchingUp(pass, stored),
  );
}
