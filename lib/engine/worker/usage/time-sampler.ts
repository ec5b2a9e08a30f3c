import { performance } from "node:perf_hooks";
import { largestParts, PART } from "../../../model/time-parts";
import { monotonic } from "../../../runtime/clock";
import type { JobOrder, TimeSpent } from "../../protocol/worker-protocol";
import { currentOrigin, runAs, type Origin } from "../origin";
import { tellNode } from "../tell-node";
import { CpuSplit } from "./cpu-split";
import { Parts } from "./parts";
import { cpuMs, Stopwatch } from "./stopwatch";

/** A task's jobs are sampled no more often than this, and all of a worker's no more than so many times in a round. */
const SAMPLE_EVERY_MS = 200;
const SAMPLES_IN_ROUND = 100;
const ROUND_MS = 1000;
const NAMES_TOLD = 8;
/** A shared worker that has had one task for this many rounds needs no split of its CPU. */
const MIXED_ROUNDS = 60;

type Source = Pick<JobOrder, "task" | "queue" | "rule">;

/** One task's figures since the node was last told. */
interface Account {
  source: Source;
  running: number;
  sampledAt: number;
  /** Of all its attempts that ended, and of those that were sampled. */
  ms: number;
  sampledMs: number;
  sampled: Parts;
  /** By the last samples, as parts of 1. */
  shares: [string, number][] | undefined;
  /** In a shared worker. */
  cpuMs: number;
}

/** Times a sample of a worker's jobs, and tells the node each second where the time of all of them has gone. */
export class TimeSampler {
  private readonly accounts = new Map<string, Account>();
  private readonly split: CpuSplit | undefined;
  private samplesLeft = SAMPLES_IN_ROUND;
  private timer: NodeJS.Timeout | undefined;
  private roundFrom = { cpuMs: 0, activeMs: 0 };
  private lastTask: string | undefined;
  private mixedRounds = 0;

  constructor(shared: boolean) {
    this.split = shared ? new CpuSplit() : undefined;
  }

  /** Gives the origin a stopwatch if its job is to be sampled. */
  starting(order: JobOrder, origin: Origin, now: number): void {
    const account = this.accountOf(order);
    account.running += 1;
    if (!this.timer) this.startRound();
    if (this.split) this.noteMix(this.split, order.task);
    // A task that has no sample yet is never crowded out by the others.
    if (now - account.sampledAt < SAMPLE_EVERY_MS || (this.samplesLeft <= 0 && account.shares)) return;
    [account.sampledAt, this.samplesLeft] = [now, this.samplesLeft - 1];
    origin.stopwatch = new Stopwatch(this.split !== undefined);
  }

  /** Call it once the handler has come to its first await. */
  started({ task }: JobOrder, from: number): void {
    if (this.split?.isTiming) this.split.add(task, monotonic() - from);
  }

  ended(order: JobOrder, origin: Origin, ms: number): void {
    const account = this.accountOf(order);
    account.running -= 1;
    account.ms += ms;
    if (!origin.stopwatch) return;
    this.addSample(account, origin.stopwatch);
    origin.stopwatch = undefined;
  }

  /** Times `work`, which runs within a job, as a run of another task too. */
  async timeAs<T>(source: Source, work: () => T | Promise<T>): Promise<T> {
    const origin = currentOrigin();
    const outer = origin?.stopwatch;
    if (!origin || !outer) return await work();
    const stopwatch = (origin.stopwatch = new Stopwatch(this.split !== undefined));
    try {
      return await work();
    } finally {
      const account = this.accountOf(source);
      account.ms += this.addSample(account, stopwatch);
      if (origin.stopwatch) origin.stopwatch = outer;
    }
  }

  private addSample(account: Account, stopwatch: Stopwatch): number {
    const ms = stopwatch.stop();
    account.sampledMs += ms;
    for (const [part, partMs] of stopwatch.parts) account.sampled.add(part, partMs);
    return ms;
  }

  private accountOf({ task, queue, rule }: Source): Account {
    let account = this.accounts.get(task);
    if (!account) {
      const sums = { running: 0, ms: 0, sampledMs: 0, cpuMs: 0, sampled: new Parts() };
      account = { source: { task, queue, rule }, sampledAt: -Infinity, shares: undefined, ...sums };
      this.accounts.set(task, account);
    }
    return account;
  }

  private noteMix(split: CpuSplit, task: string): void {
    if (task !== (this.lastTask ?? task)) this.mixedRounds = MIXED_ROUNDS;
    this.lastTask = task;
    if (this.mixedRounds > 0) split.start();
  }

  private startRound(): void {
    // The timer must not belong to the job that happens to start it.
    this.timer = runAs(undefined, () => setTimeout(() => this.endRound(), ROUND_MS).unref());
    if (this.split) this.roundFrom = { cpuMs: cpuMs(), activeMs: performance.eventLoopUtilization().active };
  }

  private endRound(): void {
    [this.timer, this.samplesLeft] = [undefined, SAMPLES_IN_ROUND];
    const active = [...this.accounts.values()].filter(({ running, ms }) => running > 0 || ms > 0);
    if (this.split) this.shareOutCpu(this.split, active);
    const tasks = active.flatMap((account) => closeAccount(account) ?? []);
    if (tasks.length > 0) tellNode({ type: "spent", tasks });
    const running = active.filter((account) => account.running > 0).length;
    if (running > 0) this.startRound();
    if (running > 1) this.split?.start();
  }

  private shareOutCpu(split: CpuSplit, active: readonly Account[]): void {
    const activeMs = performance.eventLoopUtilization().active - this.roundFrom.activeMs;
    const ms = Math.min(activeMs, cpuMs() - this.roundFrom.cpuMs);
    const shares = split.endRound(active.map(({ source }) => source.task));
    active.forEach((account, at) => (account.cpuMs += ms * (shares[at] ?? 0)));
    this.mixedRounds -= 1;
  }
}

/** The samples stand for all the attempts that have ended. With no new one, the last do. */
function closeAccount(account: Account): TimeSpent | undefined {
  const { source, ms, sampled, sampledMs } = account;
  if (sampledMs > 0) {
    account.shares = [...largestParts(sampled, NAMES_TOLD)].map(([part, own]) => [part, own / sampledMs]);
    [account.sampled, account.sampledMs] = [new Parts(), 0];
  }
  if (ms === 0 || !account.shares) return undefined;
  const parts = new Parts();
  let leftMs = ms;
  for (const [part, own] of [
    [PART.cpu, Math.min(ms, account.cpuMs)] as const,
    ...account.shares.map(([part, share]) => [part, share * ms] as const),
  ]) {
    parts.add(part, own);
    leftMs -= own;
  }
  parts.add(PART.other, leftMs);
  account.ms = account.cpuMs = 0;
  return { ...source, parts: [...parts].map(([part, own]) => [part, Math.round(own * 1000)]) };
}
