import { hostname } from "node:os";
import type { Duplex } from "node:stream";
import type { Sql } from "../../../db/connection";
import type { Settings } from "../../config/settings";
import {
  engineLine,
  jobFields,
  NO_JOB,
  startCollector,
  withOverrides,
  type RunningCollector,
} from "../../features/events";
import { within } from "../../runtime/deadline";
import type { Log } from "../../runtime/logger";
import type { Service } from "../../runtime/service";
import type { ClaimedJob, EndedAttempt, Rescue } from "../store";
import { EventIntake } from "./event-intake";
import type { Place } from "./workers/place";

const MESSAGE_LENGTH = 300;
/** How long the last event waits for the write under way to make room for it. */
const ROOM_MS = 1000;
const NOTABLE: Partial<Record<EndedAttempt["outcome"], string>> = {
  failed: "job.failed",
  timeout: "job.timed-out",
  killed: "job.killed",
  lost: "job.lost",
};

/** A node's collector and mover, and the events that the engine tracks of itself. */
export class EngineEvents implements Service {
  private readonly running: RunningCollector;
  private readonly node: string;
  private readonly intakes = new Set<Promise<void>>();

  constructor(sql: Sql, log: Log, node: string, settings: () => Settings) {
    this.node = node;
    this.running = startCollector({
      sql: () => sql,
      kind: "node",
      name: node,
      log,
      settings: () => withOverrides(settings().engine.events, settings().overrides),
    });
    this.track(NO_JOB, "node.joined", { host: hostname(), pid: process.pid });
  }

  /** Takes in the events of one worker's handlers. */
  intake(pipe: Duplex): EventIntake {
    const intake = new EventIntake(pipe, this.running.collector);
    this.intakes.add(intake.done);
    void intake.done.then(() => this.intakes.delete(intake.done));
    return intake;
  }

  settingsChanged(): void {
    // Its own loop says so if the database is out of reach.
    this.running.sync().catch(() => {});
  }

  attemptEnded(job: ClaimedJob, { outcome, worker, error }: EndedAttempt): void {
    const name = NOTABLE[outcome];
    if (!name) return;
    const data = { task: job.task, worker, error: error?.message.slice(0, MESSAGE_LENGTH) };
    this.track(jobFields(job.id, job.attempts + 1), name, data);
  }

  burstStarted(job: ClaimedJob, { pool, name: worker }: Place): void {
    this.track(jobFields(job.id, job.attempts + 1), "burst.started", { task: job.task, pool, worker });
  }

  rescued({ node, jobIds }: Rescue): void {
    this.track(NO_JOB, "node.lost", { node, rescuedBy: this.node, jobs: jobIds.length });
    for (const id of jobIds) this.track(jobFields(id), "job.rescued", { node, rescuedBy: this.node });
  }

  /** Call it once the workers have gone. */
  async stop(): Promise<void> {
    await Promise.all(this.intakes);
    await within(ROOM_MS, this.running.collector.currentWrite()?.ended ?? Promise.resolve());
    this.track(NO_JOB, "node.left", {});
    await this.running.stop();
  }

  private track(job: string, name: string, data: object): void {
    this.running.collector.add(engineLine(job, name, { node: this.node, ...data }));
  }
}
