import type { Sql } from "../../../db/connection";
import { readCatalogue } from "../../config/catalogue";
import type { Observation } from "./detector";
import { detectors } from "./detectors";
import { createLook } from "./look";
import type { Finding, FindingKind } from "./model/api";
import { readOpenFindings, toRemedy } from "./stored-finding";
import { firstState, type WatchState } from "./watch-state";

/** How old the last pass may be while a node is live, and while none is. */
const WATCHED_MS = { withNode: 30_000, alone: 6000 };
/** No outage has just ended, so whatever is late has had its chance to catch up. */
const LONG_WATCHED_MS = 86_400_000;

/** What a finding would say of a cause. */
export type Sighting = Pick<
  Finding,
  "kind" | "severity" | "cause" | "subject" | "summary" | "evidence" | "remedies"
>;

function toSighting(kind: FindingKind, seen: Observation): Sighting {
  const { severity, cause, subject, summary, evidence, remedies } = seen;
  return { kind, severity, cause, subject, summary, evidence, remedies: remedies.map(toRemedy) };
}

/**
 * With no node or console to run the detectors, the stored findings are out of date. This then runs each detector
 * once, and stores nothing. It gives nothing while they are being run.
 */
export async function lookUnwatched(sql: Sql): Promise<Sighting[] | undefined> {
  const [row] = await sql<[{ now: Date; live: boolean; state: WatchState | null }]>`
    select now(), exists (select from signalbox.node where lease_until > now()) as live,
      (select state from signalbox.finding_watch)`;
  const now = row.now.getTime();
  const { passedAt, memory } = { ...firstState(), ...row.state };
  if (now - passedAt < (row.live ? WATCHED_MS.withNode : WATCHED_MS.alone)) return undefined;

  const [settings, open] = await Promise.all([readCatalogue(sql), readOpenFindings(sql)]);
  const explained: Observation["subject"][] = [];
  const look = createLook({
    sql,
    now,
    settings,
    open,
    explained,
    memory,
    watchedMs: LONG_WATCHED_MS,
    preview: true,
  });
  const sightings = new Map<string, Sighting>();
  for (const detector of detectors) {
    for (const seen of await detector.detect(look)) {
      if (!sightings.has(seen.cause)) sightings.set(seen.cause, toSighting(detector.kind, seen));
      explained.push(...(seen.explains ?? []));
    }
  }
  return [...sightings.values()];
}
