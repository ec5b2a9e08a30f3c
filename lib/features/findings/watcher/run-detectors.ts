import { messageOf } from "../../../model/errors";
import { within } from "../../../runtime/deadline";
import type { Log } from "../../../runtime/logger";
import { observationsOf, type Detector, type Observation } from "../detector";
import type { FindingKind, Subject } from "../model/api";
import { createPass, type PassParts } from "./create-pass";
import type { WatchState } from "./watch-state";

const DETECTOR_MS = 5000;
/** A detector that was too slow is left out for a while, or its queries would pile up. */
const REST_MS = 30_000;
const WHILE_SEEN_EVERY = 3;
const MOST_OF_A_KIND = 50;

export type Detection = Observation & { kind: FindingKind };

export interface Detections {
  /** By cause. */
  seen: Map<string, Detection>;
  /** The detectors that ran to their end. Only their silence says that a cause is gone. */
  ran: Set<FindingKind>;
}

interface DetectorRun extends Pick<PassParts, "sql" | "now" | "settings" | "open"> {
  /** Changed in place. */
  state: WatchState;
  log: Log;
  beforeEach(): Promise<void>;
}

function isDue({ kind, everyPasses = 1 }: Detector, { state, open, now }: DetectorRun): boolean {
  if (now < (state.failing[kind] ?? 0)) return false;
  const seeing = [...open, ...state.pending].some((each) => each.kind === kind);
  return state.passes % (seeing ? Math.min(everyPasses, WHILE_SEEN_EVERY) : everyPasses) === 0;
}

export async function runDetectors(detectors: readonly Detector[], given: DetectorRun): Promise<Detections> {
  const { state, log, beforeEach, ...shared } = given;
  const { now, open } = shared;
  const explained: Subject[] = [];
  const { memory, watchedSince } = state;
  const pass = createPass({ ...shared, explained, memory, watchedMs: now - watchedSince, preview: false });
  const detections: Detections = { seen: new Map(), ran: new Set() };

  async function run(detector: Detector): Promise<Observation[]> {
    const { kind } = detector;
    const fail = (why: string, restMs: number): [] => {
      if (state.failing[kind] === undefined) log.warn(`Cannot look for ${kind}, will keep trying: ${why}`);
      state.failing[kind] = now + restMs;
      return [];
    };
    await beforeEach();
    try {
      const found = await within(DETECTOR_MS, observationsOf(detector, pass));
      if (!found) return fail("it takes too long", REST_MS);
      state.failing[kind] = undefined;
      detections.ran.add(kind);
      return found;
    } catch (error) {
      return fail(messageOf(error), 0);
    }
  }

  for (const detector of detectors) {
    const { kind } = detector;
    const found = isDue(detector, given) ? await run(detector) : [];
    // Open ones first, so that the cap does not close them.
    const known = ({ cause }: Observation): number => Number(pass.openAs(cause) !== undefined);
    for (const observation of found.toSorted((a, b) => known(b) - known(a)).slice(0, MOST_OF_A_KIND)) {
      if (!detections.seen.has(observation.cause))
        detections.seen.set(observation.cause, { ...observation, kind });
      explained.push(...(observation.explains ?? []));
    }
    // A finding that is closing, or whose detector did not run, still accounts for its effects.
    explained.push(...open.flatMap((finding) => (finding.kind === kind ? finding.explains : [])));
  }
  return detections;
}
