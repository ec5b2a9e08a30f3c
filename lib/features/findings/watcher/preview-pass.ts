import type { Sql } from "../../../../db/connection";
import { readCatalogue } from "../../../config/catalogue";
import type { Feature } from "../../../runtime/feature";
import { loadDetectors, observationsOf, type Observation } from "../detector";
import type { Finding, Subject } from "../model/api";
import type { Description } from "../model/worst-moment";
import { readOpenFindings, toRemedy, type StoredFinding } from "../stored-finding";
import { createPass } from "./create-pass";
import { firstState, type WatchState } from "./watch-state";

// Passes of which nothing is stored.

/** How old the last pass may be while a node is live, and while none is. */
const WATCHED_MS = { withNode: 30_000, alone: 6000 };
/** No outage has just ended, so whatever is late has had its chance to catch up. */
const LONG_WATCHED_MS = 86_400_000;

/** What a finding would say of a cause. */
export type Detected = Description & Pick<Finding, "cause" | "remedies">;

async function readWatch(sql: Sql): Promise<WatchState & { now: number; anyNode: boolean }> {
  const [{ now, anyNode, state }] = await sql<[{ now: Date; anyNode: boolean; state: WatchState | null }]>`
    select now(), exists (select from signalbox.node where lease_until > now()) as "anyNode",
      (select state from signalbox.finding_watch)`;
  return { ...firstState(), ...state, now: now.getTime(), anyNode };
}

/** A finding's cause as it is now, if its detector still sees it. */
export async function detectAgain(
  sql: Sql,
  features: readonly Feature[],
  finding: StoredFinding,
): Promise<Observation | undefined> {
  const detector = (await loadDetectors(features)).find(({ kind }) => kind === finding.kind);
  const [settings, { now, memory, watchedSince }] = await Promise.all([readCatalogue(sql), readWatch(sql)]);
  const given = { sql, now, settings, memory, watchedMs: now - watchedSince };
  const pass = createPass({ ...given, open: [finding], explained: [], preview: true });
  return detector && (await observationsOf(detector, pass)).find(({ cause }) => cause === finding.cause);
}

/**
 * With no node or console to run the detectors, the stored findings are out of date. This then runs each detector
 * once. It gives nothing while they are being run.
 */
export async function detectIfUnwatched(
  sql: Sql,
  features: readonly Feature[],
): Promise<Detected[] | undefined> {
  const { now, anyNode, passedAt, memory } = await readWatch(sql);
  if (now - passedAt < (anyNode ? WATCHED_MS.withNode : WATCHED_MS.alone)) return undefined;

  const [settings, open] = await Promise.all([readCatalogue(sql), readOpenFindings(sql)]);
  const explained: Subject[] = [];
  const given = { sql, now, settings, memory, watchedMs: LONG_WATCHED_MS };
  const pass = createPass({ ...given, open, explained, preview: true });
  const found: Detected[] = [];
  for (const detector of await loadDetectors(features)) {
    const { kind } = detector;
    for (const observation of await observationsOf(detector, pass)) {
      const { severity, cause, subject, summary, evidence, remedies, explains = [] } = observation;
      if (!found.some((each) => each.cause === cause))
        found.push({ kind, severity, cause, subject, summary, evidence, remedies: remedies.map(toRemedy) });
      explained.push(...explains);
    }
  }
  return found;
}
