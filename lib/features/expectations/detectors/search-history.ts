import { readLastCompletions } from "../../../engine/store";
import type { Pass } from "../../findings";
import { withCompletion, type StoredExpectation } from "../read-expectations";

const ROWS_PER_PASS = 20_000;
const SEARCHES = "did-not-run:searches";

interface Search {
  /** Every completion up to this time is known. */
  knownTo: number;
  /** One that is under way, from the newest job at `from` back to `knownTo`. */
  next?: { from: number; before: string };
}

async function searchOn(
  { sql, now }: Pass,
  stored: StoredExpectation,
  unreadBefore: string,
  { knownTo, next = { from: now, before: unreadBefore } }: Search,
  rows: number,
): Promise<[StoredExpectation, Search]> {
  const { name: task, searchedTo, metAt } = stored;
  const after = new Date(Math.max(knownTo, searchedTo?.getTime() ?? 0, metAt?.getTime() ?? 0));
  const found = (await readLastCompletions(sql, [{ task, after, before: next.before }], rows)).get(task);
  const before = found?.unreadBefore;
  const search = before ? { knownTo, next: { from: next.from, before } } : { knownTo: next.from };
  return [{ ...withCompletion(stored, found), unreadBefore, knownTo: search.knownTo }, search];
}

/** Looks for completions that lie behind more cancelled jobs than one read takes, a part in each pass, and each job once. */
export async function searchHistory(
  pass: Pass,
  read: readonly StoredExpectation[],
  suspects: readonly StoredExpectation[],
): Promise<StoredExpectation[]> {
  const kept = pass.recall<[string, Search][]>(SEARCHES) ?? [];
  const searches = new Map(kept.filter(([task]) => suspects.some(({ name }) => name === task)));
  const rows = Math.ceil(ROWS_PER_PASS / read.filter(({ unreadBefore }) => unreadBefore).length);
  const searched: StoredExpectation[] = [];
  for (const stored of read) {
    if (!stored.unreadBefore) {
      searched.push(stored);
      continue;
    }
    const before = searches.get(stored.name) ?? { knownTo: 0 };
    const [found, search] = await searchOn(pass, stored, stored.unreadBefore, before, rows);
    searches.set(stored.name, search);
    searched.push(found);
  }
  if (kept.length + searches.size > 0) pass.remember(SEARCHES, [...searches]);
  return searched;
}
