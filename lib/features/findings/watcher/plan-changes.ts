import type { Settings } from "../../../config/settings";
import { isBeingRemedied } from "../leftovers/stops";
import type { Gathered } from "../model/reach";
import type { StoredFinding } from "../stored-finding";
import { settleMs, thresholdsOf } from "../thresholds";
import type { Detection, Detections } from "./run-detectors";
import type { WatchState } from "./watch-state";

/** How long an opening waits for evidence that is on its way, so that the alert can name the line. */
const EVIDENCE_MS = 4000;
/** A cause that keeps coming back must stay away this many times longer. */
const RECURRING_FACTOR = 12;

export type Change =
  | { type: "open"; detection: Detection }
  | { type: "update"; finding: StoredFinding; detection: Detection }
  | { type: "clear" | "close"; finding: StoredFinding; gathered?: Gathered };

interface PassContext {
  now: number;
  settings: Settings;
  open: readonly StoredFinding[];
  /** Causes that have opened and closed again and again of late. */
  recurring: ReadonlySet<string>;
  state: Pick<WatchState, "pending" | "watchedSince">;
}

function whenUnseen(finding: StoredFinding, { now, settings, recurring, state }: PassContext): Change[] {
  if (!finding.clearingSince) return [{ type: "clear", finding }];
  // What the remedy stops has to be in the closing alert.
  if (isBeingRemedied(finding, now)) return [];
  const damped = recurring.has(finding.cause) && finding.applied.length === 0;
  const closeAfter = thresholdsOf(settings).closeAfter * (damped ? RECURRING_FACTOR : 1);
  // Time in which no one looked does not count, and nor does the unsettled time just after it.
  const settledAt =
    finding.seenAt.getTime() < state.watchedSince ? state.watchedSince + settleMs(settings) : 0;
  return now - Math.max(finding.clearingSince.getTime(), settledAt) >= closeAfter
    ? [{ type: "close", finding }]
    : [];
}

/** What a pass's detections mean for the findings, and which causes must be seen again before they open one. */
export function planChanges(
  { seen, ran }: Detections,
  context: PassContext,
): { changes: Change[]; pending: WatchState["pending"] } {
  const { now, open, state } = context;
  const changes = open.flatMap((finding): Change[] => {
    const detection = seen.get(finding.cause);
    if (!ran.has(finding.kind)) return [];
    return detection ? [{ type: "update", finding, detection }] : whenUnseen(finding, context);
  });

  const pending = state.pending.filter(({ cause, kind }) => !ran.has(kind) && !seen.has(cause));
  for (const [cause, detection] of seen) {
    if (open.some((finding) => finding.cause === cause)) continue;
    const since = state.pending.find((each) => each.cause === cause)?.since;
    const waitMs = detection.incomplete ? EVIDENCE_MS : 0;
    if (since !== undefined && now - since >= waitMs) changes.push({ type: "open", detection });
    else pending.push({ cause, kind: detection.kind, since: since ?? now });
  }
  return { changes, pending };
}
