import type { TransactionSql } from "postgres";
import { PermanentError } from "../../../model/errors";
import { counted } from "../../../model/text/words";
import { UNDO_RETRIES } from "../model/config";
import type { Opened, StepRecord } from "../model/journal";
import { UNDO_NOT_FOUND, UNDO_PREFIX } from "../model/step";
import { valueOf, type Asked, type Terms } from "../run/call";
import type { StepTurn } from "../run/turn";

/** The finished steps that have an undo, the last to finish first. A child may have finished after its parent. */
export function toUndo(records: Iterable<StepRecord>): StepRecord[] {
  const placeOf = ({ settled }: StepRecord): number => settled ?? Number.MAX_SAFE_INTEGER;
  return [...records]
    .filter(({ state, hasUndo }) => state === "completed" && hasUndo)
    .sort((a, b) => placeOf(b) - placeOf(a) || b.position - a.position);
}

/** A finished step, as a handler has come to it again. */
export interface FoundStep {
  asked: Asked;
  /** JSON text. */
  result(): Promise<string | null>;
  /** Lets the handler have that result. Returns whether it had been withheld. */
  giveResult?(): Promise<boolean>;
}

function notFound(name: string, step: FoundStep | undefined): Asked["body"] {
  const why = step ? "no longer has an undo" : "is no longer reached by a replay of the handler";
  const run = (): never => {
    const error = new PermanentError(`The step "${name}" ${why}, so it was not undone`);
    throw Object.assign(error, { name: UNDO_NOT_FOUND, stack: "" });
  };
  return { code: run, inTransaction: false, run };
}

function bodyOf(
  { asked, result, giveResult }: FoundStep,
  undo: (...values: unknown[]) => unknown,
): Asked["body"] {
  const inTransaction = asked.kind === "sql";
  // What an undo returns is of no use, and must not fail it.
  async function call(...values: unknown[]): Promise<void> {
    const made = undo(valueOf({ result: await result() }), ...values);
    await (Array.isArray(made) ? Promise.all(made) : made);
  }
  // It may read the variable that is to hold its step's result, which is not set while that is withheld.
  async function run(first: unknown, ...rest: unknown[]): Promise<void> {
    try {
      await (inTransaction ? (first as TransactionSql).savepoint((tx) => call(tx, ...rest)) : call(first));
    } catch (error) {
      const mayBeUnset =
        error instanceof ReferenceError ||
        (error instanceof TypeError && error.message.includes("undefined"));
      if (!mayBeUnset || !(await giveResult?.())) throw error;
      await call(first, ...rest);
    }
  }
  return { code: undo, inTransaction, run: giveResult ? run : call };
}

function undoOf(record: StepRecord, step: FoundStep | undefined, taskRetries: number): Asked {
  const { undo, retries = taskRetries, backoff, timeout } = Object(step?.asked.options) as Terms;
  const body = step && typeof undo === "function" ? bodyOf(step, undo) : notFound(record.name, step);
  const options = { retries: Math.min(100, Math.max(UNDO_RETRIES, retries)), backoff, timeout };
  return { name: UNDO_PREFIX + record.name, kind: "undo", options, body, seed: record.seed };
}

/** Runs these steps' undos in turn, each as a step of its own. One that fails does not keep the others from running. */
export async function undoSteps(
  turn: StepTurn,
  records: readonly StepRecord[],
  found: ReadonlyMap<string, FoundStep>,
  { retries }: Pick<Opened, "retries">,
): Promise<{ undone: number }> {
  const errors: unknown[] = [];
  for (const record of records)
    await turn
      .call(undoOf(record, found.get(record.name), retries))
      .catch((error: unknown) => errors.push(error));
  if (errors.length > 1) throw new AggregateError(errors, `${counted(errors.length, "undo")} have failed`);
  if (errors.length > 0) throw errors[0];
  return { undone: records.length };
}
