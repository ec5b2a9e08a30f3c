import type { Sql } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import { groupBy } from "../../model/group-by";
import { compact } from "../../model/lists";
import { loadParts, type Feature } from "../../runtime/feature";
import { withoutUserData } from "./mask-finding";
import type { Evidence, FindingKind, Severity, Subject } from "./model/api";
import type { Reach } from "./model/reach";
import type { Offer } from "./model/remedy";
import type { Harm } from "./model/worst-moment";
import type { Thresholds } from "./thresholds";

/** One cause that a detector sees now. */
export interface Observation {
  /** The same for as long as the cause lasts: `failing-task:send-mail`. Of two detectors that give one, the first wins. */
  cause: string;
  severity: Severity;
  subject: Subject;
  /** What is wrong, what causes it and what it holds up. */
  summary: string;
  evidence: Evidence;
  /** Tells which moment was the worst, for the finding to keep. Without it, the latest at the highest severity is. */
  harm?: Harm;
  /** The best first. */
  remedies: Offer[];
  /** The queues, tasks, rules and so on whose trouble follows from this cause. See `Pass.explained`. */
  explains?: Subject[];
  /** Narrows or widens what counts as left over when it closes. */
  reach?: Reach;
  /** More evidence is on its way, and is worth a few seconds' wait before the finding opens. */
  incomplete?: boolean;
}

/** One run of all the detectors, as each of them is given it. */
export interface Pass {
  /** A pool. Every query must be bounded, whatever the number of jobs. */
  sql: Sql;
  /** Milliseconds since 1970, on the database's clock. */
  now: number;
  settings: Settings;
  thresholds: Thresholds;
  /** How long passes have run without a break. After an outage, what is late has had no chance to catch up. */
  watchedMs: number;
  /** False just after an outage, while nodes have yet to renew their leases. */
  settled: boolean;
  /** True when nothing of this pass is kept: it refreshes a remedy's preview, or answers `signalbox status`. */
  preview: boolean;
  /** Runs `read` once in a pass, however many detectors ask: `pass.once(liveNodes)`. */
  once<T>(read: (pass: Pass) => Promise<T>): Promise<T>;
  /** The kind of this cause's open finding, if it has one. Hold an open one to a lower threshold, and it cannot flap. */
  openAs(cause: string): FindingKind | undefined;
  /** Whether a detector earlier in the order accounts for this one's trouble. */
  explained(type: Subject["type"], name: string): boolean;
  /** What an earlier pass, in any process, left under this key. */
  recall<T>(key: string): T | undefined;
  /** Keeps a little JSON for later passes. Undefined forgets it. */
  remember(key: string, value: unknown): void;
}

export interface Detector {
  /** Detectors of one kind run as one, in the place and at the pace of the first. */
  kind: FindingKind;
  /** The lowest runs first. Put a cause before its effects: a detector stays quiet about what an earlier one explains. */
  order: number;
  /** For a costly detector: runs on one pass in so many (2 s each by default). While it sees a cause, on one in three. */
  everyPasses?: number;
  /** Everything that is wrong now. If it throws, its findings stay as they are. */
  detect(pass: Pass): Promise<Observation | undefined | (Observation | undefined)[]>;
}

export async function observationsOf(detector: Detector, pass: Pass): Promise<Observation[]> {
  return compact([await detector.detect(pass)].flat()).map(withoutUserData);
}

declare module "../../runtime/feature" {
  interface FeatureParts {
    /** The kind of each needs an entry in the feature's `detectors/model.ts`. */
    detectors: readonly Detector[];
  }
}

/** One detector for each kind, in the order that they run. */
export async function loadDetectors(features: readonly Feature[]): Promise<Detector[]> {
  const all = (await loadParts(features, "detectors")).flat().sort((a, b) => a.order - b.order);
  return groupBy(all, ({ kind }) => kind)
    .map((group): Detector => ({
      ...group[0],
      detect: async (pass) => (await Promise.all(group.map((each) => observationsOf(each, pass)))).flat(),
    }))
    .sort((a, b) => a.order - b.order);
}
