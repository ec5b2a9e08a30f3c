import type { TransactionSql } from "postgres";
import { Ended, type HandlerOutcome } from "../../../engine/worker/turn-control";
import type { JobContext } from "../../../model/jobs/task";
import type { FakeStep } from "../model/fake-step";
import { UNDO_PREFIX } from "../model/step";
import { valueOf } from "../run/call";
import type { Host } from "../run/run-state";
import { rebuildError } from "../run/step-errors";
import { stepsApi } from "../run/steps-api";
import { StepTurn } from "../run/turn";
import { toUndo, undoSteps } from "../undo/undo-steps";
import { MemoryJournal, type World } from "./memory-journal";

export interface FakeStepsParts extends World {
  task: string;
  retries: number;
  signal: AbortSignal;
  /** Runs a `step.sql`. */
  inTransaction<T>(work: (tx: TransactionSql) => Promise<T>): Promise<T>;
}

/** The steps of a handler in a test. They follow the same rules as in a worker, but nothing is stored and no wait takes time. */
export class FakeSteps {
  readonly api: JobContext["step"];
  private readonly journal: MemoryJournal;
  private readonly host: Host;
  private turn: StepTurn | undefined;

  constructor(private readonly parts: FakeStepsParts) {
    const journal = (this.journal = new MemoryJournal(parts, parts.retries));
    this.host = {
      task: parts.task,
      signal: parts.signal,
      journal,
      isBusy: false,
      isRetiring: false,
      get aborted() {
        return parts.signal.aborted;
      },
      asStep: async (_name, _code, work) => await work(),
      commit: (work) => parts.inTransaction(work),
      passTime: (names) => journal.passTime(names),
    };
    this.api = stepsApi((asked) => (this.turn ??= new StepTurn(this.host)).call(asked));
  }

  /** In order of start. */
  list(): FakeStep[] {
    const { records } = this.journal;
    return [...records.values()]
      .sort((a, b) => a.position - b.position)
      .map((record) => {
        const { name, kind, state, error, tries } = record;
        const isUndone = records.get(UNDO_PREFIX + name)?.state === "completed";
        return { name, kind, state: isUndone ? "undone" : state, result: valueOf(record), error, tries };
      });
  }

  /** Ends the job as its last attempt would: after a failure, its undos run. Gives the result, or throws. */
  async conclude(outcome: HandlerOutcome): Promise<unknown> {
    try {
      if (this.turn) return await this.turn.conclude(outcome);
    } catch (ended) {
      await this.undo();
      const error = ended instanceof Ended ? ended.ending.error : undefined;
      if ("thrown" in outcome) throw outcome.thrown;
      throw error ? rebuildError({ name: error.step ?? "", error, errorFields: null }) : ended;
    } finally {
      for (const record of this.journal.records.values())
        if (record.state === "waiting") record.state = "cancelled";
    }
    if ("thrown" in outcome) throw outcome.thrown;
    return outcome.value;
  }

  private async undo(): Promise<void> {
    const records = toUndo(this.journal.records.values());
    const found = records.flatMap(({ name, result }) => {
      const asked = this.turn?.run?.calls.get(name)?.asked;
      return asked ? [[name, { asked, result: async () => result }] as const] : [];
    });
    const turn = new StepTurn(this.host);
    // One that fails shows in the list of steps.
    await undoSteps(turn, records, new Map(found), this.parts).catch(() => {});
    await turn.conclude({ value: undefined });
  }
}
