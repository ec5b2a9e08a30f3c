// The jobs of a made-up week in which nothing is wrong. Times are milliseconds since its start, on a Tuesday at 00:00.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;
export const MIB = 2 ** 20;
export const TASKS = ["send-mail", "convert", "lookup", "nightly-export", "weekly-report"] as const;
export type Task = (typeof TASKS)[number];

export type Random = () => number;

export function seeded(seed: number): Random {
  let state = (seed * 1_000_003) % 2_147_483_647;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** What goes wrong from some moment on, to show that the replay would have noticed. */
export interface Faults {
  slowMail?: boolean;
  leakingConvert?: boolean;
  tooManyReports?: boolean;
}

/** What a worker process keeps from job to job. */
export interface Process {
  heldBytes: number;
  cached: Set<number>;
  warm: Set<Task>;
}

const CACHE = { keys: 300, bytes: MIB / 2 };
const BATCH = { at: 2 * HOUR_MS, enqueuedInMs: 3 * MINUTE_MS, jobs: 6000, lastsMs: 15 * MINUTE_MS };
const PEAK = { from: 6 * DAY_MS + 8.5 * HOUR_MS, lastsMs: 90 * MINUTE_MS, reports: 800 };
/** On each working day. */
const DEPLOYS_AT = [10.25 * HOUR_MS, 15.75 * HOUR_MS];

const isWeekend = (at: number): boolean => [4, 5].includes(Math.floor(at / DAY_MS) % 7);
const isWithin = (at: number, from: number, ms: number): boolean => at >= from && at < from + ms;
const isPeak = (at: number): boolean => isWithin(at, PEAK.from, PEAK.lastsMs);

export const isDeploy = (at: number): boolean => !isWeekend(at) && DEPLOYS_AT.includes(at % DAY_MS);

export class Load {
  faults: Faults = {};
  /** Files come in runs of a like size, as from one customer. */
  private upload = { left: 0, ms: 0 };

  constructor(private readonly random: Random) {}

  /** The jobs of the second that starts then. */
  arrivals(at: number): Task[] {
    const daylight = Math.max(0, Math.sin((((at % DAY_MS) / HOUR_MS - 6) / 15) * Math.PI));
    const tide = (0.1 + daylight * (isWeekend(at) ? 0.2 : 0.9)) * (isPeak(at) ? 6 : 1);
    const perSecond: Record<Task, number> = {
      "send-mail": tide,
      convert: 0.3 * tide,
      lookup: tide,
      "nightly-export": isWithin(at % DAY_MS, BATCH.at, BATCH.enqueuedInMs)
        ? (1000 * BATCH.jobs) / BATCH.enqueuedInMs
        : 0,
      "weekly-report": at === PEAK.from ? PEAK.reports : this.faults.tooManyReports ? 5 : 0,
    };
    return TASKS.flatMap((task) => Array.from({ length: this.poisson(perSecond[task]) }, () => task));
  }

  /** Runs a job, and returns how long it took. The batch and the peak slow what all tasks call. */
  run(task: Task, at: number, process: Process): number {
    const coldMs = process.warm.has(task) ? 0 : 800;
    process.warm.add(task);
    const isBusy = isPeak(at) || isWithin(at % DAY_MS, BATCH.at, BATCH.lastsMs);
    return coldMs + this.work(task, process) * (isBusy ? 2 : 1) * Math.exp(0.3 * this.normal());
  }

  private work(task: Task, process: Process): number {
    switch (task) {
      case "send-mail":
        return this.faults.slowMail ? 1500 : 150;
      case "convert":
        if (this.faults.leakingConvert) process.heldBytes += 5 * MIB;
        if (this.upload.left-- <= 0)
          this.upload = { left: Math.floor(20 * this.random() ** 3), ms: 50 * 100 ** this.random() };
        return this.upload.ms;
      case "lookup": {
        const key = Math.floor(CACHE.keys * this.random());
        if (process.cached.has(key)) return 5;
        process.cached.add(key);
        process.heldBytes += CACHE.bytes;
        return 120;
      }
      case "nightly-export":
        return 500;
      case "weekly-report":
        return 2000;
    }
  }

  private normal(): number {
    return Math.sqrt(-2 * Math.log(this.random())) * Math.cos(2 * Math.PI * this.random());
  }

  private poisson(mean: number): number {
    let count = 0;
    for (let at = -Math.log(this.random()); at < mean; at -= Math.log(this.random())) count += 1;
    return count;
  }
}
