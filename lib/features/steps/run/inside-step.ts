import { AsyncLocalStorage } from "node:async_hooks";
import type { TransactionSql } from "postgres";
import { InvalidStepError } from "./step-errors";

export interface RunningStep {
  name: string;
  /** Timers and listeners that it has made outlive it. */
  ended: boolean;
  /** Of a `step.sql`. */
  tx: TransactionSql | undefined;
  refuse(fault: InvalidStepError): void;
}

const running = new AsyncLocalStorage<RunningStep>();

export function insideStep<T>(step: RunningStep, work: () => T): T {
  return running.run(step, work);
}

export function transactionOfStep(): TransactionSql | undefined {
  const step = running.getStore();
  return step?.ended ? undefined : step?.tx;
}

/** A replay skips the function of a finished step, so it would never come to a step inside that. */
export function refuseInsideStep(name: string): void {
  const outer = running.getStore();
  if (!outer || outer.ended) return;
  const cause = `it was called inside the step "${outer.name}". Steps cannot be nested: call it from the handler`;
  const fault = new InvalidStepError(String(name).slice(0, 200), cause);
  outer.refuse(fault);
  throw fault;
}
