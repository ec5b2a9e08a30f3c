import { Ended, type HandlerOutcome } from "../../../engine/worker/turn-control";
import { monotonic } from "../../../runtime/clock";
import type { Opened, Refused } from "../model/journal";
import { Call, type Asked } from "./call";
import { conclude, refusal, type Stop } from "./conclude";
import { refuseInsideStep } from "./inside-step";
import type { Host } from "./run-state";
import { InvalidStepError } from "./step-errors";
import { StepRun } from "./step-run";
import { Ticker } from "./ticker";

/** The life of one turn of a job with steps: from its first step, until it parks or its handler ends. */
export class StepTurn {
  run: StepRun | undefined;
  private readonly ticker = new Ticker(() => this.tick());
  private readonly ready: Promise<void>;
  private arrived: Call[] = [];
  private stop: Stop | undefined;
  private mustWaitOn: string | undefined;
  private parkedAt: number | undefined;

  constructor(
    private readonly host: Host,
    opening: Promise<Opened | Refused> = host.journal.open(),
  ) {
    this.ready = this.open(opening).catch(this.halt);
  }

  call(asked: Asked): Promise<unknown> {
    refuseInsideStep(asked.name);
    const call = new Call(asked, () => (this.run?.taken(call), this.ticker.soon()));
    if (this.stop) this.noteLate();
    else this.arrived.push(call);
    this.ticker.soon();
    return call.promise;
  }

  /** Gives the job's result, or throws an `Ended`. */
  async conclude(outcome: HandlerOutcome): Promise<unknown> {
    const isOwn = this.stop === undefined;
    this.stop ??= outcome;
    await this.ready;
    if (this.mustWaitOn) throw new Ended({ turn: { kind: "steps", on: this.mustWaitOn } });
    if (isOwn) this.admit();
    const { run, stop, host } = this;
    if (!run) {
      const fault = "halted" in stop ? stop.halted : undefined;
      throw fault instanceof InvalidStepError ? refusal(fault, host.task) : fault;
    }
    if ("value" in stop) run.startLeftBehind();
    return conclude(run, () => this.stop as Stop);
  }

  private readonly halt = (fault: unknown): void => {
    if (this.stop && "halted" in this.stop) return;
    this.stop = { halted: fault };
    void this.host.abandonHandler?.();
    if (!this.host.abandonHandler)
      for (const call of [...this.arrived, ...(this.run?.calls.values() ?? [])]) call.fail(fault);
  };

  private async open(opening: Promise<Opened | Refused>): Promise<void> {
    // The checks need zod, which a worker does not load at its start.
    const [opened, { checkTerms }] = await Promise.all([opening, import("./check-terms")]);
    if ("refused" in opened) throw new InvalidStepError(this.arrived[0]?.name, opened.refused);
    if (opened.mustWait) {
      [this.mustWaitOn, this.stop] = [opened.jobId, { parks: true }];
      return void this.host.abandonHandler?.();
    }
    this.run = new StepRun({ host: this.host, opened, checkTerms, soon: this.ticker.soon, halt: this.halt });
    this.ticker.soon();
  }

  private admit(): void {
    try {
      for (const call of this.arrived) this.run?.admit(call);
    } catch (fault) {
      this.halt(fault);
    }
    if (this.run) this.arrived = [];
  }

  private tick(): number {
    if (!this.stop) this.admit();
    const next = this.stop ? undefined : this.run?.advance();
    if (next !== "park") return next ?? Infinity;
    if (this.host.abandonHandler) {
      [this.stop, this.parkedAt] = [{ parks: true }, this.run?.activeAt];
      const noteLate = (): void => this.noteLate();
      this.host.abandonHandler()?.then(noteLate, noteLate);
    } else this.run?.waits.passTime();
    return Infinity;
  }

  /** Code outside steps was under way when the job parked. So the job is woken, and its later turns wait for that code. */
  private noteLate(): void {
    if (this.parkedAt !== undefined) this.host.journal.late(monotonic() - this.parkedAt);
    this.parkedAt = undefined;
  }
}
