import type { Sql } from "../../db/connection";
import { errorCode } from "../../db/faults";
import type { Outcome } from "../jobs/outcome";
import { makePartitions } from "../jobs/partitions";
import { settle } from "../jobs/settle";
import { messageOf } from "../model/errors";
import { Batcher } from "../runtime/batcher";
import type { Log } from "../runtime/logger";

const NO_PARTITION = "23514";
const COMPLAIN_EVERY_MS = 30_000;

function weigh({ attempt }: Outcome): number {
  const logged = attempt?.log?.reduce((sum, line) => sum + line.message.length, 0) ?? 0;
  return (attempt?.result?.length ?? 0) + (attempt?.error?.stack?.length ?? 0) + logged;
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

/** Stores outcomes in batches. After a deadlock or an outage it repeats the write, never the handlers. */
export function createOutcomeWriter(
  sql: Sql,
  log: Log,
  onStored: (outcomes: Outcome[]) => void,
): Batcher<Outcome> {
  let complainedAt = -Infinity;
  return new Batcher<Outcome>({
    parallel: 2,
    maxItems: 2000,
    maxWeight: 8 * 2 ** 20,
    weigh,
    async write(outcomes): Promise<void> {
      await store(sql, outcomes);
      onStored(outcomes);
    },
    onFault(error): void {
      if (performance.now() - complainedAt < COMPLAIN_EVERY_MS) return;
      complainedAt = performance.now();
      log.warn(`Cannot store outcomes, will keep trying: ${messageOf(error)}`);
    },
  });
}
