import type { Sql } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import type { Evidence, FindingKind, Severity, Subject } from "./model/api";
import type { Offer } from "./model/remedy";
import type { Harm } from "./model/worst-moment";

/** One cause that a detector sees now. */
export interface Observation {
  /** The same for as long as the cause lasts: `failing-task:send-mail`. Of two detectors that give one, the first wins. */
  cause: string;
  severity: Severity;
  subject: Subject;
  /** What is wrong, who is guilty and who suffers. */
  summary: string;
  evidence: Evidence;
  /** Tells which moment was the worst, for the finding to keep. Without it, the latest at the highest severity is. */
  harm?: Harm;
  /** The best first. */
  remedies: Offer[];
  /** The queues, tasks, rules and so on whose trouble follows from this cause. See `Look.explained`. */
  explains?: Subject[];
  /** More evidence is on its way, and is worth a few seconds' wait before the finding opens. */
  incomplete?: boolean;
}

/** What a detector is given. The detectors of one pass share its reads. */
export interface Look {
  /** A pool. Every query must be bounded, whatever the number of jobs. */
  sql: Sql;
  /** Milliseconds since 1970, on the database's clock. */
  now: number;
  settings: Settings;
  /** How long passes have run without a break. After an outage, what is late has had no chance to catch up. */
  watchedMs: number;
  /** True when this look only refreshes a remedy's preview, so that nothing of it is kept. */
  preview: boolean;
  /** Runs `read` once in a pass, however many detectors ask: `look.once(liveNodes)`. */
  once<T>(read: (look: Look) => Promise<T>): Promise<T>;
  /** The kind of this cause's open finding, if it has one. Hold an open one to a lower threshold, and it cannot flap. */
  openAs(cause: string): FindingKind | undefined;
  /** Whether a detector earlier in the list accounts for this one's trouble. */
  explained(type: Subject["type"], name: string): boolean;
  /** What an earlier pass, in any process, left under this key. */
  recall<T>(key: string): T | undefined;
  /** Keeps a little JSON for later passes. Undefined forgets it. */
  remember(key: string, value: unknown): void;
}

export interface Detector {
  kind: FindingKind;
  /** For a costly detector: runs on one pass in so many (2 s each by default). While it sees a cause, on one in three. */
  everyPasses?: number;
  /** How long a cause must be seen before its finding opens. Two passes in a row must see it in any case. */
  openAfterMs?(settings: Settings): number;
  /** Everything that is wrong now. If it throws, its findings stay as they are. */
  detect(look: Look): Promise<Observation[]>;
}
