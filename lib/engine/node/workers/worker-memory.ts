import type { Settings } from "../../../config/settings";
import { monotonic } from "../../../runtime/clock";
import { SWOLLEN_SHARE, type WorkerMessage } from "../../protocol/worker-protocol";

const MIB = 2 ** 20;
/** Of the room between a new worker's size and its limit. */
const INHERITED_SHARE = 0.1;
/** A worker that grows for this long with no check cannot spare the pause, so its garbage counts too. */
const UNCHECKED_MS = 60_000;

/** What a node knows of a worker's memory. Sizes are resident. What returns text gives a reason to end or replace it. */
export class WorkerMemory {
  /** As its watchdog last said, whatever was running. */
  usage: { rssBytes: number; cpu: number } | undefined;
  restingMb = 0;
  private freshMb = 0;
  /** What it has added since its start, garbage aside, and the tasks that it ran meanwhile. */
  private keptMb = 0;
  private uncheckedSince: number | undefined;
  private readonly tasks = new Set<string>();

  constructor(private readonly limitMb: number) {}

  /** Whether earlier jobs have left enough behind to matter to the next. */
  get inherited(): boolean {
    return this.restingMb - this.freshMb > Math.max(8, INHERITED_SHARE * (this.limitMb - this.freshMb));
  }

  /** Its size at the start, and that at which it is replaced. */
  get bounds(): { freshBytes: number; limitBytes: number } {
    const limitMb = this.freshMb + SWOLLEN_SHARE * (this.limitMb - this.freshMb);
    return { freshBytes: this.freshMb * MIB, limitBytes: limitMb * MIB };
  }

  ready(rssMb: number): void {
    this.freshMb = this.restingMb = rssMb;
    this.usage ??= { rssBytes: rssMb * MIB, cpu: 0 };
  }

  hearUsage({ rssBytes, cpu }: { rssBytes: number; cpu: number }): string | undefined {
    this.usage = { rssBytes, cpu };
    const rssMb = Math.round(rssBytes / MIB);
    return rssMb > this.limitMb
      ? `The worker grew to ${rssMb} MiB, past workerMemoryMb (${this.limitMb})`
      : undefined;
  }

  hear(message: Extract<WorkerMessage, { type: "grown" | "checked" }>): string | undefined {
    if (message.type === "checked") {
      this.keptMb = Math.round(message.check.rssBytes / MIB) - this.freshMb;
      for (const [task] of message.check.jobs) this.tasks.add(task);
      this.uncheckedSince = undefined;
      return undefined;
    }
    this.restingMb = message.rssMb;
    const now = monotonic();
    this.uncheckedSince ??= now;
    if (now - this.uncheckedSince > UNCHECKED_MS) this.keptMb = message.rssMb - this.freshMb;
    if (!message.swollen) return undefined;
    return `it holds ${message.rssMb} of its ${this.limitMb} MiB between jobs, and grew most during those of ${message.task}`;
  }

  pastMaxGrowth({ tasks }: Settings): string | undefined {
    const task = [...this.tasks].find((name) => this.keptMb >= (tasks.get(name)?.maxGrowthMb ?? Infinity));
    return task && `it has grown by ${this.keptMb} MiB, past the maxGrowthMb of ${task}`;
  }
}
