import type { Settings } from "../../config/settings";
import type { Sighting, Sightings } from "./run-detectors";
import type { StoredFinding } from "./stored-finding";
import { settleMs } from "./thresholds";
import type { WatchState } from "./watch-state";

/** How long an opening waits for evidence that is on its way, so that the alert can name the line. */
const EVIDENCE_MS = 4000;
/** A cause that keeps coming back must stay away this many times longer. */
const RECURRING_FACTOR = 12;

export type Change =
  | { type: "open"; sighting: Sighting }
  | { type: "update"; finding: StoredFinding; sighting: Sighting }
  | { type: "clear" | "close"; finding: StoredFinding };

export interface Standing {
  now: number;
  settings: Settings;
  open: readonly StoredFinding[];
  /** Causes that have opened and closed again and again of late. */
  recurring: ReadonlySet<string>;
  state: Pick<WatchState, "pending" | "watchedSince">;
}

function whenUnseen(finding: StoredFinding, { now, settings, recurring, state }: Standing): Change[] {
  if (!finding.clearingSince) return [{ type: "clear", finding }];
  const damped = recurring.has(finding.cause) && finding.applied.length === 0;
  const closeAfter = settings.engine.findings.closeAfter * (damped ? RECURRING_FACTOR : 1);
  // Time in which no one looked does not count, and nor does the unsettled time just after it.
  const settledAt =
    finding.seenAt.getTime() < state.watchedSince ? state.watchedSince + settleMs(settings) : 0;
  return now - Math.max(finding.clearingSince.getTime(), settledAt) >= closeAfter
    ? [{ type: "close", finding }]
    : [];
}

/** What a pass's sightings mean for the findings, and which causes must be seen again before they open one. */
export function planChanges(
  { seen, ran }: Sightings,
  standing: Standing,
): { changes: Change[]; pending: WatchState["pending"] } {
  const { now, open, state } = standing;
  const changes = open.flatMap((finding): Change[] => {
    const sighting = seen.get(finding.cause);
    if (!ran.has(finding.kind)) return [];
    return sighting ? [{ type: "update", finding, sighting }] : whenUnseen(finding, standing);
  });

  const pending = state.pending.filter(({ cause, kind }) => !ran.has(kind) && !seen.has(cause));
  for (const [cause, sighting] of seen) {
    if (open.some((finding) => finding.cause === cause)) continue;
    const since = state.pending.find((each) => each.cause === cause)?.since;
    const waitMs = Math.max(sighting.openAfterMs, sighting.incomplete ? EVIDENCE_MS : 0);
    if (since !== undefined && now - since >= waitMs) changes.push({ type: "open", sighting });
    else pending.push({ cause, kind: sighting.kind, since: since ?? now });
  }
  return { changes, pending };
}
