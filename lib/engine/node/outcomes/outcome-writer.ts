import type { Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import { messageOf } from "../../../model/errors";
import { Batcher } from "../../../runtime/batcher";
import type { Log } from "../../../runtime/logger";
import {
  finishRuns,
  makePartitions,
  NO_PARTITION,
  Run,
  settle,
  type ClaimedJob,
  type EndedAttempt,
  type Next,
  type Outcome,
} from "../../store";

// Bad data, a broken constraint, a limit or a trigger's exception: the same rows would be refused again.
const REFUSED = /^(22|23|54|P0)/;
const COMPLAIN_EVERY_MS = 30_000;

/** One job's outcome, or those of a run. */
export interface Unstored {
  outcomes: Outcome | Run;
  /** How many of the ledger's jobs it accounts for, and those of them that others must hear of. */
  count: number;
  jobs: ClaimedJob[];
  /** About how much memory it holds. */
  bytes: number;
}

export function weigh(attempt: EndedAttempt, next: Next): number {
  const { result = "", log, error, stack } = attempt;
  const logged = log?.reduce((sum, line) => sum + line.message.length, 0) ?? 0;
  const thrown = error || stack ? JSON.stringify([error, stack]).length : 0;
  const passedOn = next.kind === "continue" ? (next.payload?.length ?? 0) + (next.forOwner?.length ?? 0) : 0;
  return result.length + logged + thrown + passedOn;
}

async function store(sql: Sql, outcomes: Outcome[]): Promise<void> {
  try {
    await settle(sql, outcomes);
  } catch (error) {
    if (errorCode(error) !== NO_PARTITION) throw error;
    await makePartitions(
      sql,
      outcomes.flatMap(({ attempt }) => attempt?.finishedAt ?? []),
    );
    await settle(sql, outcomes);
  }
}

/** The job fails, with none of what its handler made. */
function unstorable({ jobId, claim, batch, attempt }: Outcome, cause: unknown): Outcome {
  const message = `The database refused this attempt's outcome: ${messageOf(cause).replace(/[^ -~]/g, "?")}`;
  const { node = "", release = "", worker = null, startedAt = 0, finishedAt = 0 } = attempt ?? {};
  const error = { name: "UnstorableOutcomeError", message };
  return {
    jobId,
    claim,
    batch,
    next: { kind: "finish", state: "failed" },
    attempt: attempt && { outcome: "failed", node, release, worker, startedAt, finishedAt, error },
  };
}

/** Halves a refused batch until the outcome at fault stands alone, so that it holds up no other. */
async function storeEach(sql: Sql, outcomes: Outcome[], log: Log, replaced = false): Promise<void> {
  try {
    await store(sql, outcomes);
  } catch (error) {
    const [only] = outcomes;
    if (!only || !REFUSED.test(errorCode(error) ?? "")) throw error;
    if (outcomes.length > 1) {
      await storeEach(sql, outcomes.slice(0, outcomes.length / 2), log);
      await storeEach(sql, outcomes.slice(outcomes.length / 2), log);
    } else if (replaced)
      log.error(`No outcome of job ${only.jobId} can be stored, so it will run again: ${messageOf(error)}`, {
        jobId: only.jobId,
      });
    else await storeEach(sql, [unstorable(only, error)], log, true);
  }
}

/** Stores outcomes in batches. After a deadlock or an outage it repeats the write, never the handlers. */
export function createOutcomeWriter(
  sql: Sql,
  log: Log,
  onStored: (stored: Unstored[]) => void,
): Batcher<Unstored> {
  let complainedAt = -Infinity;
  return new Batcher<Unstored>({
    parallel: 2,
    maxItems: 2000,
    maxWeight: 2 * 2 ** 20,
    lingerMs: 20,
    weigh: ({ bytes }) => bytes,
    async write(items): Promise<void> {
      const runs = items.flatMap(({ outcomes }) => (outcomes instanceof Run ? outcomes : []));
      const refused = await finishRuns(sql, runs).catch((error: unknown) => {
        if (REFUSED.test(errorCode(error) ?? "")) return runs;
        throw error;
      });
      const single = items.flatMap(({ outcomes }) => (outcomes instanceof Run ? [] : outcomes));
      await storeEach(sql, single.concat(refused.flatMap((run) => run.toOutcomes())), log);
      onStored(items);
    },
    onFault(error): void {
      if (performance.now() - complainedAt < COMPLAIN_EVERY_MS) return;
      complainedAt = performance.now();
      log.warn(`Cannot store outcomes, will keep trying: ${messageOf(error)}`);
    },
  });
}
