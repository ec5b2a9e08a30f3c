import { PermanentError } from "../../../model/errors";
import { counted } from "../../../model/text/words";
import { UNDO_RETRIES } from "../model/config";
import type { Opened, StepRecord } from "../model/journal";
import { UNDO_NOT_FOUND, UNDO_PREFIX } from "../model/step";
import { valueOf, type Asked, type Call } from "../run/call";
import type { StepTurn } from "../run/turn";

/** The finished steps that have an undo, the last to finish first. A child may have finished after its parent. */
export function toUndo(records: Iterable<StepRecord>): StepRecord[] {
  const placeOf = ({ settled }: StepRecord): number => settled ?? Number.MAX_SAFE_INTEGER;
  return [...records]
    .filter(({ state, hasUndo }) => state === "completed" && hasUndo)
    .sort((a, b) => placeOf(b) - placeOf(a) || b.position - a.position);
}

function notFound(name: string, call: Call | undefined): Asked["body"] {
  const why = call ? "no longer has an undo" : "is no longer reached by a replay of the handler";
  const run = (): never => {
    const error = new PermanentError(`The step "${name}" ${why}, so it was not undone`);
    throw Object.assign(error, { name: UNDO_NOT_FOUND, stack: "" });
  };
  return { code: run, inTransaction: false, run };
}

function undoOf(record: StepRecord, call: Call | undefined, taskRetries: number): Asked {
  const {
    undo,
    retries = taskRetries,
    backoff,
    timeout,
  } = Object(call?.asked.options) as Record<string, unknown>;
  const body =
    typeof undo === "function"
      ? {
          code: undo,
          inTransaction: call?.asked.kind === "sql",
          // What an undo returns is of no use, and must not fail it.
          run: async (...values: unknown[]): Promise<void> => void (await undo(valueOf(record), ...values)),
        }
      : notFound(record.name, call);
  const options = { retries: Math.min(100, Math.max(UNDO_RETRIES, Number(retries))), backoff, timeout };
  return { name: UNDO_PREFIX + record.name, kind: "undo", options, body, seed: record.seed };
}

/** Runs these steps' undos in turn, each as a step of its own. One that fails does not keep the others from running. */
export async function undoSteps(
  turn: StepTurn,
  records: readonly StepRecord[],
  calls: ReadonlyMap<string, Call>,
  { retries }: Pick<Opened, "retries">,
): Promise<{ undone: number }> {
  const errors: unknown[] = [];
  for (const record of records)
    await turn
      .call(undoOf(record, calls.get(record.name), retries))
      .catch((error: unknown) => errors.push(error));
  if (errors.length > 1) throw new AggregateError(errors, `${counted(errors.length, "undo")} have failed`);
  if (errors.length > 0) throw errors[0];
  return { undone: records.length };
}
