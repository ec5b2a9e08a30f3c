import type { Observation } from "../detector";
import type { WholeReach } from "../model/reach";
import type { StoredFinding } from "../stored-finding";

/** A cause does harm before it is past its threshold. */
export const LEAD_MS = 60_000;
const MOST_SUBJECTS = 500;
const MOST_IDS = 10_000;

function union<T>(most: number, ...lists: (readonly T[] | undefined)[]): T[] | undefined {
  if (lists.every((list) => list === undefined)) return undefined;
  const byText = new Map(
    lists.flatMap((list = []) => list.map((each) => [JSON.stringify(each), each] as const)),
  );
  return [...byText.values()].slice(0, most);
}

/** What a finding reaches, with what one more pass has seen. */
export function widenReach(
  kept: WholeReach | null,
  { subject, explains = [], reach = {} }: Pick<Observation, "subject" | "explains" | "reach">,
  now: Date,
): WholeReach {
  const withJobs = [subject, ...explains].filter(({ type }) => type === "task" || type === "rule");
  const since = Math.min(kept?.since ?? Infinity, reach.since ?? Infinity);
  return {
    since: Math.floor(Number.isFinite(since) ? since : now.getTime() - LEAD_MS),
    began: kept?.began ?? reach.began,
    subjects:
      union(
        MOST_SUBJECTS,
        kept?.subjects,
        withJobs.map(({ type, name }) => ({ type, name })),
      ) ?? [],
    errorHash: reach.errorHash,
    failsNone: reach.failsNone,
    lostOn: reach.lostOn,
    jobs: union(MOST_IDS, kept?.jobs, reach.jobs),
    deliveries: union(MOST_SUBJECTS, kept?.deliveries, reach.deliveries),
    deliveryIds: union(MOST_IDS, kept?.deliveryIds, reach.deliveryIds),
  };
}

/** A finding that an earlier release opened has only its subject and what it last explained. */
export function reachOf({ reach, subject, explains, openedAt }: StoredFinding): WholeReach {
  return reach ?? widenReach(null, { subject, explains }, openedAt);
}
