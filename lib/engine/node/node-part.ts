import type { Duplex } from "node:stream";
import type { Sql } from "../../../db/connection";
import type { Topic } from "../../../db/notifications";
import type { WriteWatch } from "../../../db/watch-writes";
import type { Settings } from "../../config/settings";
import type { HoldWatch } from "../../config/watch-hold";
import type { ConfigData } from "../../model/config/config";
import type { Retention } from "../../model/config/settings";
import type { NodeDeclarations } from "../../model/nodes/node-status";
import type { DatabaseClock } from "../../runtime/clock";
import type { Feature } from "../../runtime/feature";
import type { Log } from "../../runtime/logger";
import type { Service } from "../../runtime/service";
import type { ClaimedJob } from "../store";
import type { Activity } from "./activity";
import { type Answer, type RunningAssignment } from "./workers/assignment";
import type { EventPipeReader } from "./workers/worker-process";

declare module "../../runtime/feature" {
  interface FeatureParts {
    node: NodePart;
  }
}

/** What a feature adds to every node. */
export interface NodePart {
  /** Brings the database in line with a config, before that counts as deployed. If it throws, the node does not start. */
  publish?(sql: Sql, config: ConfigData, signal?: AbortSignal): Promise<void>;
  /** For the node's row, by which others know what a live node still has in its config. */
  declares?(config: ConfigData): Partial<NodeDeclarations>;
  chores?: Chore[];
  /** Runs each minute, unless the node is held, on a connection that may wait for locks. */
  removeExpired?(sql: Sql, retention: Retention): Promise<unknown>;
}

export interface RunningChore extends Service {
  wake?(detail?: string): void;
}

/** Background work. Every node runs every chore, so each must be safe to run twice. */
export interface Chore<Context = ChoreContext> {
  start(context: Context): RunningChore;
  /** The notification that has it run at once. */
  wakeOn?: Topic;
  /** It is stopped while the node is held, and started again after the release. */
  unlessHeld?: boolean;
  /** Its `stop` writes what it has buffered, within a time limit of its own. The node's connections stay open for that. */
  savesOnStop?: boolean;
}

/** Claims one job in a statement of its own, for this node and under this claim. */
export type ClaimOne = (claim: string) => Promise<ClaimedJob | undefined>;

/** A node, as a feature sees it. */
export interface ChoreContext {
  sql: Sql;
  log: Log;
  clock: DatabaseClock;
  node: { id: string; name: string; release: string };
  config: ConfigData;
  /** For a feature that takes parts of its own from the others. */
  features: readonly Feature[];
  /** Those in force, with operators' changes. */
  settings(): Settings;
  hold: HoldWatch;
  writes: WriteWatch;
  activity: Activity;
  /** The jobs that are running now, by worker. */
  running(): { jobs: RunningAssignment[]; jobsPerWorker: number }[];
  /** Has the next round of dispatch begin with this claim, if the lane has no limit and its pool a free worker. */
  claimFirst(lane: { queue: string; task: string }, claimOne: ClaimOne): void;
  /** For a lane that is about to get many jobs: starts its first workers, and calls `WorkerPart.prepare` in them. */
  prepare(lane: { queue: string; task: string }): void;
  /** For a pool whose size holds for all nodes together: how many of its workers are this node's. */
  sharePool(pool: string, share: (workers: number) => number): void;
  /** Has `answer` reply to what the feature's code in the workers asks by `askNode`. */
  answerWorkers(feature: string, answer: Answer): void;
  /** Gives each new worker's event pipe to `read`. */
  readEventPipes(read: (pipe: Duplex) => EventPipeReader): void;
}
