import { randomUUID } from "node:crypto";
import type { Sql } from "../../../../db/connection";
import type { LoadedConfig } from "../../../config/load";
import type { Settings } from "../../../config/settings";
import type { Stack } from "../../../model/jobs/evidence";
import { IO_POOL } from "../../../model/nodes/pools";
import { FOREGROUND } from "../../../model/sync";
import { monotonic, type DatabaseClock } from "../../../runtime/clock";
import { within } from "../../../runtime/deadline";
import type { Log } from "../../../runtime/logger";
import type { Loop } from "../../../runtime/loop";
import {
  type Ending,
  type LateFaultMessage,
  type RawStack,
  type RequestMessage,
  type WorkerSetup,
} from "../../protocol/worker-protocol";
import { endBackends, workerBackend, type ClaimedJob } from "../../store";
import type { Activity } from "../activity";
import { RoundTrip } from "../dispatch/round-trip";
import type { Lease } from "../lease/lease";
import type { NodeIdentity } from "../lease/node-row";
import type { Ledger } from "../outcomes/ledger";
import { interrupted, type Answer, type Assignment, type Verdict } from "./assignment";
import { findCgroup } from "./cgroup";
import { ConnectionBudget, type ConnectionHolder } from "./connection-budget";
import { IoTasks } from "./io-tasks";
import { defaultWorkerMemoryMb, MemoryGuard } from "./memory-guard";
import type { Place } from "./place";
import { Pool } from "./pool";
import { StackMapper } from "./stack-mapper";
import { fixedPrefetch } from "./staffing";
import { hearUsage, type MeasuredWorker, type UsageMessage } from "./usage";
import type { Worker } from "./worker";
import type { WorkerHost } from "./worker-host";

export interface SupervisorParts {
  databaseUrl: string;
  env: NodeJS.ProcessEnv;
  /** The connection kept for the lease and for kills. */
  reserved: Sql;
  log: Log;
  clock: DatabaseClock;
  loaded: LoadedConfig;
  node: NodeIdentity;
  ledger: Ledger;
  activity: Activity;
  lease(): Lease;
  settings(): Settings;
}

const LAPSED = interrupted(
  "Its node could not renew its lease, and ended it before another node could start it",
);
const CLEAN_UP_MS = 2000;

/** A node's pools and workers. */
export class Supervisor implements WorkerHost {
  readonly pools: Pool[];
  readonly nodeName: string;
  readonly clock: DatabaseClock;
  readonly roundTrip = new RoundTrip();
  readonly connections: ConnectionBudget;
  readonly io: IoTasks;
  readonly mapper: StackMapper;
  readEventPipe: WorkerHost["readEventPipe"];
  /** By feature. */
  readonly answers = new Map<string, Answer>();
  readonly env: NodeJS.ProcessEnv;
  private readonly cgroup = findCgroup();
  readonly memoryGuard = this.cgroup && new MemoryGuard(this.cgroup);
  /** The burst workers that have run a job. */
  totalBurstWorkers = 0;

  /** Backends of dead workers that the database could not be told to end yet. */
  private readonly unended = new Set<string>();
  private readonly sleepers = new Set<Loop>();
  private processes = 0;

  constructor(private readonly parts: SupervisorParts) {
    this.env = parts.env;
    this.nodeName = parts.node.name;
    this.clock = parts.clock;
    this.mapper = new StackMapper(parts.loaded);
    this.connections = new ConnectionBudget(() => parts.settings().engine.connections);
    this.io = new IoTasks(parts);
    parts.activity.on("settingsChanged", () => this.io.forgetSwitchedOff());
    this.pools = [...parts.settings().pools].map(
      ([name, settings]) => new Pool(name, settings, this, parts.log),
    );
  }

  get workers(): Worker[] {
    return this.pools.flatMap((pool) => [...pool.workers.values(), ...(pool.standby ? [pool.standby] : [])]);
  }

  /** For a loop that has only jobs to watch. True if there is none, and then it is woken by the next. */
  idles(loop: Loop): boolean {
    const idle = this.workers.every((worker) => worker.jobs.size === 0);
    if (idle) this.sleepers.add(loop);
    return idle;
  }

  async answer({ feature, body }: RequestMessage, assignment: Assignment | undefined): Promise<unknown> {
    const answer = this.answers.get(feature);
    if (!answer) throw new Error(`This node has no feature "${feature}"`);
    return answer(body as never, assignment);
  }

  onJobsGiven(): void {
    for (const loop of this.sleepers) loop.wake();
    this.sleepers.clear();
  }

  find(jobId: string): { worker: Worker; assignment: Assignment } | undefined {
    for (const worker of this.workers) {
      worker.catchUp();
      for (const assignment of worker.jobs.values())
        if (assignment.job.id === jobId) return { worker, assignment };
    }
    return undefined;
  }

  /** Retires every worker. Running jobs get the grace to finish, and then go back to their queues. */
  async retireAll(graceMs: number, why: string): Promise<void> {
    await Promise.all(
      this.workers.map(async (worker) => {
        worker.retire();
        await worker.takeBack();
        await within(graceMs / 2, worker.gone);
        worker.tell("retire");
        await within(graceMs / 2, worker.gone);
        await Promise.all(worker.running().map((assignment) => worker.stop(assignment, interrupted(why))));
        await worker.end(interrupted(why));
      }),
    );
  }

  onLeaseRenewed(): void {
    // A renewal may have taken too long to count.
    if (!this.lapse()) for (const worker of this.workers) worker.setDeadline(this.deadline());
    for (const backend of this.unended) void this.endBackend(backend);
  }

  onLeaseLapsed(): void {
    this.parts.log.warn(
      "The lease could not be renewed, so running jobs are being ended. They will run again.",
    );
    // Past the deadline, their watchdogs are ending the idle ones already.
    const inTime = monotonic() < this.deadline();
    for (const worker of this.workers) {
      if (inTime && worker.jobs.size === 0) worker.sitOut();
      else void worker.end(LAPSED);
    }
  }

  setupFor(jobsPerWorker: number): Omit<WorkerSetup, "watchdogPath"> {
    const { loaded, databaseUrl, node, settings } = this.parts;
    const backend = workerBackend(node.id, ++this.processes);
    return {
      bundlePath: loaded.bundlePath,
      configFolder: loaded.root,
      databaseUrl,
      backend,
      jobsPerWorker,
      memoryMb: settings().engine.workerMemoryMb ?? defaultWorkerMemoryMb(this.cgroup),
    };
  }

  deadline(): number {
    return this.parts.lease().watchdogDeadline;
  }

  lapse(): Verdict | undefined {
    return this.parts.lease().held ? undefined : LAPSED;
  }

  toStack(raw: RawStack): Stack {
    const takenAt = this.clock.iso();
    try {
      return this.mapper.toStack(raw, takenAt);
    } catch (error) {
      return {
        mode: raw.mode,
        frames: [],
        source: null,
        note: `The source map cannot be read: ${String(error)}`,
        takenAt,
      };
    }
  }

  topsUp(queue: string): boolean {
    return (fixedPrefetch(this.parts.settings(), queue) ?? 1) > 1;
  }

  wake(): void {
    this.parts.activity.emit("workersChanged");
  }

  hasRoomForOutcomes(): boolean {
    return this.parts.ledger.hasRoom;
  }

  untilRoomForOutcomes(): Promise<void> {
    return this.parts.ledger.untilRoom();
  }

  started(job: ClaimedJob): void {
    this.parts.ledger.rates.settle(job, true);
  }

  released(job: ClaimedJob): void {
    this.parts.ledger.release(job);
  }

  ended(place: Place, assignment: Assignment, how: Ending | Verdict, endedAt: number): void {
    assignment.endedAt = endedAt;
    if (place.pool === IO_POOL && "outcome" in how) this.io.ended(assignment.job.task, how);
    this.parts.ledger.ended(place, assignment, how, endedAt);
  }

  lateFault(
    { name: worker, pool }: Place,
    { jobId, task, attempt, kind, error, unfit }: LateFaultMessage,
  ): void {
    if (pool === IO_POOL && unfit) this.io.strike(task, "code that its jobs left running has ended workers");
    const where = { node: this.nodeName, worker, at: this.clock.iso() };
    this.parts.ledger.lateFaults.add({ id: randomUUID(), jobId, attempt, kind, error, ...where }, task);
  }

  hearUsage(worker: MeasuredWorker, message: UsageMessage): void {
    hearUsage({ ...this.parts, spareBytes: this.memoryGuard?.spareBytes }, worker, message);
  }

  warn({ name: worker }: Place, message: string): void {
    this.parts.log.warn(`Worker ${worker} ${message}`, { worker });
  }

  async cleanUpAfter(worker: ConnectionHolder & { backend: string }): Promise<void> {
    // A foreground worker's connection needs no permit.
    if (this.connections.forget(worker) || worker.place.pool === FOREGROUND)
      await within(CLEAN_UP_MS, this.endBackend(worker.backend));
  }

  private async endBackend(backend: string): Promise<void> {
    this.unended.delete(backend);
    await endBackends(this.parts.reserved, backend).catch(() => this.unended.add(backend));
  }
}
