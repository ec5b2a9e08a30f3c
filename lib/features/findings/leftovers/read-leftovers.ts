import type { Queryable } from "../../../../db/connection";
import { indexedRead } from "../../../../db/indexed-read";
import type { Count } from "../../../model/api/common";
import { sumOf } from "../../../model/lists";
import { loadParts, type Feature } from "../../../runtime/feature";
import { COUNT_CAP } from "../../../server/status-parts";
import type { Finding } from "../model/api";
import { summariseLeftovers, type Held, type LeftGroup, type Leftovers } from "../model/leftovers";
import type { Offer } from "../model/remedy";
import { toFinding, toRemedy, type StoredFinding } from "../stored-finding";
import { isGathering } from "./gather";
import { holdsOf, holdsOver, readHolds } from "./holds";
import { offersFor } from "./offers";
import type { Hold, LeftoverPart } from "./part";
import { reachOf } from "./reach";
import { selectGiven, selectLeft } from "./select-left";

/** The findings of one read share this many rows of each target. */
const BUDGET = 2 * COUNT_CAP;
const MOST_GROUPS = 50;

type Counted = Omit<LeftGroup, "target" | "href"> & { findingId: string; capped: boolean };

function countLeft(sql: Queryable, part: LeftoverPart, ids: readonly string[]): Promise<Counted[]> {
  const most = Math.min(COUNT_CAP, Math.ceil(BUDGET / ids.length));
  return indexedRead(
    sql,
    (tx) => tx<Counted[]>`
    with first as materialized (
      select *, row_number() over (partition by finding_id order by under_way, id) as place
      from (${selectGiven(tx, part, ids, most + 1)}) l),
    given as materialized (select * from first where place <= ${most}::int)
    select finding_id as "findingId", name, state, count(*)::int,
      finding_id in (select finding_id from first where place > ${most}::int) as capped
    from (${selectLeft(tx, part)}) l group by 1, 2, 3 order by count desc, name, state`,
  );
}

/** By id, for those of these findings that have something left: what that is now, and what can be done about it. */
export async function readLeftovers(
  sql: Queryable,
  features: readonly Feature[],
  findings: readonly StoredFinding[],
): Promise<Map<string, { leftovers: Leftovers; offers: Offer[] }>> {
  const unsettled = findings.filter((finding) => finding.unsettled);
  const left: Awaited<ReturnType<typeof readLeftovers>> = new Map();
  if (unsettled.length === 0) return left;

  const ids = unsettled.map(({ id }) => id);
  const rows: (Counted & { part: LeftoverPart })[] = [];
  for (const part of await loadParts(features, "leftovers"))
    rows.push(...(await countLeft(sql, part, ids)).map((row) => ({ ...row, part })));
  const holds = await readHolds(sql, features);
  const counts = new Map<Hold, Count>();

  for (const finding of unsettled) {
    const own = rows.filter(({ findingId }) => findingId === finding.id);
    const since = new Date(reachOf(finding).since);
    const groups = own.map(({ part, name, state, count }): LeftGroup => ({
      target: part.target,
      name,
      state,
      count,
      href: part.href({ name, state }, since),
    }));
    const held: Held[] = [];
    for (const hold of holdsOf(finding, holds)) {
      const { type, name, by, at, href } = hold;
      const waiting = counts.get(hold) ?? (await hold.count());
      counts.set(hold, waiting);
      held.push({ type, name, by, at: at.toISOString(), href, ...waiting });
    }
    const count = sumOf([...groups, ...held], (each) => each.count);
    if (count === 0) continue;
    const capped = isGathering(finding) || own.some((row) => row.capped);
    left.set(finding.id, {
      leftovers: {
        summary: summariseLeftovers(groups, capped, held),
        count,
        capped: capped || held.some((hold) => hold.capped),
        groups: groups.slice(0, MOST_GROUPS),
        held,
      },
      offers: offersFor(
        finding.id,
        { groups, capped, held },
        holdsOf(finding, holds),
        holdsOver(finding, holds),
      ),
    });
  }
  return left;
}

/** Findings as the API gives them, the closed ones with their leftovers. */
export async function withLeftovers(
  sql: Queryable,
  features: readonly Feature[],
  findings: readonly StoredFinding[],
): Promise<Finding[]> {
  const left = await readLeftovers(sql, features, findings);
  return findings.map((stored) => {
    const own = left.get(stored.id);
    return {
      ...toFinding(stored),
      ...(own && { leftovers: own.leftovers, remedies: own.offers.map(toRemedy) }),
    };
  });
}

export async function oneWithLeftovers(
  sql: Queryable,
  features: readonly Feature[],
  finding: StoredFinding,
): Promise<Finding> {
  const [found = toFinding(finding)] = await withLeftovers(sql, features, [finding]);
  return found;
}
