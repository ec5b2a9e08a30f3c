import { messageOf } from "../../model/errors";
import { within } from "../../runtime/deadline";
import type { Log } from "../../runtime/logger";
import type { Detector, Observation } from "./detector";
import { createLook, type LookParts } from "./look";
import type { FindingKind, Subject } from "./model/api";
import type { WatchState } from "./watch-state";

const DETECTOR_MS = 5000;
/** A detector that was too slow is left out for a while, or its queries would pile up. */
const REST_MS = 30_000;
const WHILE_SEEN_EVERY = 3;
const MOST_OF_A_KIND = 50;

export type Sighting = Observation & { kind: FindingKind; openAfterMs: number };

export interface Sightings {
  /** By cause. */
  seen: Map<string, Sighting>;
  /** The detectors that ran to their end. Only their silence says that a cause is gone. */
  ran: Set<FindingKind>;
}

export interface Round extends Pick<LookParts, "sql" | "now" | "settings" | "open"> {
  /** Changed in place. */
  state: WatchState;
  log: Log;
  beforeEach(): Promise<void>;
}

function isDue({ kind, everyPasses = 1 }: Detector, { state, open, now }: Round): boolean {
  if (now < (state.failing[kind] ?? 0)) return false;
  const seeing = [...open, ...state.pending].some((each) => each.kind === kind);
  return state.passes % (seeing ? Math.min(everyPasses, WHILE_SEEN_EVERY) : everyPasses) === 0;
}

export async function runDetectors(detectors: readonly Detector[], round: Round): Promise<Sightings> {
  const { sql, now, settings, open, state, log } = round;
  const explained: Subject[] = [];
  const watchedMs = now - state.watchedSince;
  const look = createLook({
    sql,
    now,
    settings,
    open,
    explained,
    watchedMs,
    memory: state.memory,
    preview: false,
  });
  const sightings: Sightings = { seen: new Map(), ran: new Set() };

  async function run(detector: Detector): Promise<Observation[]> {
    const { kind } = detector;
    const fail = (why: string, restMs: number): [] => {
      if (state.failing[kind] === undefined) log.warn(`Cannot look for ${kind}, will keep trying: ${why}`);
      state.failing[kind] = now + restMs;
      return [];
    };
    await round.beforeEach();
    try {
      const found = await within(DETECTOR_MS, detector.detect(look));
      if (!found) return fail("it takes too long", REST_MS);
      state.failing[kind] = undefined;
      sightings.ran.add(kind);
      return found;
    } catch (error) {
      return fail(messageOf(error), 0);
    }
  }

  for (const detector of detectors) {
    const { kind } = detector;
    const found = isDue(detector, round) ? await run(detector) : [];
    // Open ones first, so that the cap does not close them.
    const known = ({ cause }: Observation): number => Number(look.openAs(cause) !== undefined);
    for (const observation of found.toSorted((a, b) => known(b) - known(a)).slice(0, MOST_OF_A_KIND)) {
      const openAfterMs = detector.openAfterMs?.(settings) ?? 0;
      if (!sightings.seen.has(observation.cause))
        sightings.seen.set(observation.cause, { ...observation, kind, openAfterMs });
      explained.push(...(observation.explains ?? []));
    }
    // A finding that is closing, or whose detector did not run, still accounts for its effects.
    explained.push(...open.flatMap((finding) => (finding.kind === kind ? finding.explains : [])));
  }
  return sightings;
}
