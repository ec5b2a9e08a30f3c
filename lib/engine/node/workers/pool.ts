import type { PoolSettings } from "../../../model/config/settings";
import { IO_POOL } from "../../../model/nodes/pools";
import { FOREGROUND, WRITE_TASK } from "../../../model/sync";
import { monotonic } from "../../../runtime/clock";
import type { Log } from "../../../runtime/logger";
import { RoundRobin } from "../dispatch/rota";
import { interrupted } from "./assignment";
import { Place } from "./place";
import { Worker } from "./worker";
import type { WorkerHost } from "./worker-host";

const IDLE_MS = 5 * 60_000;
const BURST_IDLE_MS = 10_000;
const STANDBY_MS = 60_000;
const START_MS = 60_000;
const RETRY_START_MS = 2000;
const RETRY_STANDBY_MS = 30_000;

/** A pool's places, and the processes that fill them on demand. */
export class Pool {
  readonly roundRobin = new RoundRobin();
  readonly workers = new Map<Place, Worker>();
  startError: string | null = null;
  /** A warm process with no place and no jobs. It takes the next place that is to be filled. */
  standby: Worker | undefined;

  private share: ((workers: number) => number) | undefined;
  private configured: PoolSettings;
  private readonly regular: Place[] = [];
  private readonly extra: Place[] = [];
  private startFailedAt = -Infinity;
  private standbyWantedAt = -Infinity;
  private standbyLostAt = -Infinity;

  constructor(
    readonly name: string,
    settings: PoolSettings,
    private readonly host: WorkerHost,
    private readonly log: Log,
  ) {
    this.configured = settings;
  }

  get settings(): PoolSettings {
    return this.share
      ? { ...this.configured, workers: this.share(this.configured.workers) }
      : this.configured;
  }

  set settings(settings: PoolSettings) {
    this.configured = settings;
  }

  /** For a pool that the nodes share: how many of the configured workers are this node's. */
  setShare(share: (workers: number) => number): void {
    const before = this.settings.workers;
    this.share = share;
    if (this.settings.workers === before) return;
    this.tidy();
    this.host.wake();
  }

  /** The pool's own places, then any others that have a process: burst workers, and those left over from a shrink. */
  places(): Place[] {
    return [...new Set([...this.allowed(false), ...this.workers.keys()])];
  }

  /** The workers that are staying, started or not. */
  staying(burst: boolean): Worker[] {
    return [...this.workers.values()].filter((worker) => worker.place.burst === burst && !worker.retiring);
  }

  /** Starts workers until `count` are staying, as far as there are places. */
  growTo(count: number, burst: boolean): void {
    // While workers fail to start, one at a time tries.
    const failing = this.startError !== null;
    const starting = [...this.workers.values()].some((worker) => !worker.ready);
    if (failing && (starting || monotonic() - this.startFailedAt < RETRY_START_MS)) return;
    const wanted = Math.min(count - this.staying(burst).length, failing ? 1 : Infinity);
    const vacant = this.allowed(burst).filter((place) => !this.workers.has(place));
    for (const place of vacant.slice(0, Math.max(0, wanted))) this.start(place);
  }

  /** For a pool that slow jobs have filled. A kill or a burst may follow, and neither should wait for a process to start. */
  keepStandby(): void {
    const now = (this.standbyWantedAt = monotonic());
    if (this.standby || this.startError !== null || now - this.standbyLostAt < RETRY_STANDBY_MS) return;
    const standby = (this.standby = new Worker(
      this.host,
      new Place(this.name, 0, false),
      this.settings.jobsPerWorker,
    ));
    void standby.gone.then(() => {
      if (this.standby !== standby) return;
      this.standby = undefined;
      if (!standby.retiring) this.standbyLostAt = monotonic();
    });
  }

  /** Retires the workers that the pool has no more place or use for. One that is busy finishes its job first. */
  tidy(): void {
    const now = monotonic();
    const allowed = new Set([...this.allowed(false), ...this.allowed(true)]);
    if (now - this.standbyWantedAt > STANDBY_MS) this.standby?.retire();
    const spare = this.staying(false).find((worker) => worker.jobs.size === 0);
    for (const worker of this.workers.values()) {
      const idleMs = worker.jobs.size === 0 ? now - worker.freedAt : 0;
      if (worker.ready) this.startError = null;
      if (worker.ready && this.name === IO_POOL) void worker.stopper.endIfHeld();
      if (!worker.ready && now - worker.createdAt > START_MS) {
        this.failedToStart("importing the config, or its `setup`, took more than a minute");
        void worker.end(interrupted("Its worker did not start"));
      } else if (worker.shared && worker.replaced && worker.jobs.size > 0 && allowed.has(worker.place)) {
        this.stepAside(worker);
      } else if (!allowed.has(worker.place)) {
        void worker.takeBack();
        worker.retire();
      } else if (
        worker.ready &&
        worker !== spare &&
        idleMs > (worker.place.burst ? BURST_IDLE_MS : IDLE_MS)
      ) {
        worker.retire();
      }
    }
  }

  private allowed(burst: boolean): Place[] {
    const [places, count] = burst ? [this.extra, this.settings.burst] : [this.regular, this.settings.workers];
    while (places.length < count) places.push(new Place(this.name, places.length + 1, burst));
    return places.slice(0, count);
  }

  /** One long job must not keep a place that serves hundreds. Its worker finishes in a spare place, of which there is one. */
  private stepAside(worker: Worker): void {
    const name = `${this.name}-${this.settings.workers + 1}`;
    if ([...this.workers.keys()].some((place) => place.name === name)) return;
    this.workers.delete(worker.place);
    worker.place = Object.assign(new Place(this.name, this.settings.workers + 1, false), {
      jobsPerWorker: worker.place.jobsPerWorker,
    });
    this.workers.set(worker.place, worker);
    this.host.wake();
  }

  private takeStandby(place: Place): Worker | undefined {
    const { standby } = this;
    if (!standby?.moveTo(place)) return undefined;
    this.standby = undefined;
    return standby;
  }

  private start(place: Place): void {
    const worker = this.takeStandby(place) ?? new Worker(this.host, place, this.settings.jobsPerWorker);
    this.workers.set(place, worker);
    // The caller of a write waits, so its first must not be the one to load what it needs.
    if (this.name === FOREGROUND) worker.prepare(WRITE_TASK);
    void worker.gone.then((startError) => {
      this.workers.delete(worker.place);
      if (startError !== undefined) this.failedToStart(startError);
      this.host.wake();
    });
  }

  private failedToStart(cause: string): void {
    if (cause !== this.startError)
      this.log.error(`A worker of pool ${this.name} cannot start: ${cause}`, { pool: this.name });
    this.startError = cause;
    this.startFailedAt = monotonic();
  }
}
