import type { Duplex } from "node:stream";
import type { Stack } from "../../../model/jobs/evidence";
import type { DatabaseClock } from "../../../runtime/clock";
import {
  type Ending,
  type LateFaultMessage,
  type RawStack,
  type RequestMessage,
  type WorkerSetup,
} from "../../protocol/worker-protocol";
import type { ClaimedJob } from "../../store";
import type { RoundTrip } from "../dispatch/round-trip";
import type { Assignment, Verdict } from "./assignment";
import type { ConnectionBudget, ConnectionHolder } from "./connection-budget";
import type { IoTasks } from "./io-tasks";
import type { Place } from "./place";
import type { MeasuredWorker, UsageMessage } from "./usage";
import type { EventPipeReader } from "./worker-process";

/** What a worker needs of its node. */
export interface WorkerHost {
  readonly nodeName: string;
  readonly clock: DatabaseClock;
  readonly roundTrip: Pick<RoundTrip, "leadMs">;
  readonly connections: ConnectionBudget;
  readonly io: Pick<IoTasks, "suspend">;
  readonly readEventPipe: ((pipe: Duplex) => EventPipeReader) | undefined;
  /** Only in a container with a limit on memory. */
  readonly memoryGuard: { kernelWasFirst(): boolean } | undefined;
  readonly env: NodeJS.ProcessEnv;
  setupFor(jobsPerWorker: number): Omit<WorkerSetup, "watchdogPath">;
  /** When a watchdog must end its worker, unless the node has renewed its lease by then. */
  deadline(): number;
  /** Set while the node is without its lease, which is then why a worker has died. */
  lapse(): Verdict | undefined;
  toStack(raw: RawStack): Stack;
  topsUp(queue: string): boolean;
  /** There may be room for more jobs. */
  wake(): void;
  hasRoomForOutcomes(): boolean;
  untilRoomForOutcomes(): Promise<void>;
  started(job: ClaimedJob): void;
  /** A job that never started goes back to its queue. */
  released(job: ClaimedJob): void;
  ended(place: Place, assignment: Assignment, how: Ending | Verdict, endedAt: number): void;
  lateFault(place: Place, message: LateFaultMessage): void;
  answer(message: RequestMessage, assignment: Assignment | undefined): Promise<unknown>;
  hearUsage(worker: MeasuredWorker, message: UsageMessage): void;
  warn(place: Place, message: string): void;
  /** Frees the connections and locks of a process that has ended. */
  cleanUpAfter(worker: ConnectionHolder & { backend: string }): Promise<void>;
}
