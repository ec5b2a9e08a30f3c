import { setTimeout as sleep } from "node:timers/promises";
import { transaction, type Queryable, type Sql } from "../../../../db/connection";
import { errorCode } from "../../../../db/faults";
import { takeLock } from "../../../../db/locks";
import { formatDuration } from "../../../model/duration";
import { SignalboxError } from "../../../model/errors";

// DDL that waits for a table's lock blocks every writer behind it, so it waits briefly and tries again.
const LOCK_TIMEOUT_MS = 200;
const PAUSE_MS = 500;
const LOCK_FAULTS = ["55P03", "40P01"];

export interface DdlOptions {
  /** How long to keep trying while a table is in use. */
  patienceMs: number;
  /** Told once, with the reason, when the first try has not got its locks. */
  onWait?(reason: string): void;
  /** Ends the waiting. */
  signal?: AbortSignal;
}

/**
 * Runs `work` in one transaction, one process at a time, and again while it cannot get its locks. `work` calls
 * `about` before each rule, so that the error can name the one that was held up.
 */
export async function changeTriggers<T>(
  sql: Sql,
  { patienceMs, onWait, signal }: DdlOptions,
  work: (tx: Queryable, about: (rule: string, table: string) => void) => Promise<T>,
): Promise<T> {
  const deadline = performance.now() + patienceMs;
  let reason = "The rules cannot be changed while another transaction locks them";
  const about = (rule: string, table: string): void => {
    reason = `The trigger of rule "${rule}" cannot be changed while another transaction uses ${table}`;
  };
  for (let tries = 1; ; tries++) {
    try {
      return await transaction(sql, async (tx) => {
        await takeLock(tx, "rules");
        await tx`select set_config('lock_timeout', ${String(LOCK_TIMEOUT_MS)}, true)`;
        return work(tx, about);
      });
    } catch (error) {
      if (!LOCK_FAULTS.includes(errorCode(error) ?? "")) throw error;
      if (performance.now() > deadline) {
        const advice = ` Gave up after ${formatDuration(patienceMs)}: end that transaction and try again.`;
        throw new SignalboxError("unavailable", `${reason}.${patienceMs ? advice : ""}`, { cause: error });
      }
      if (tries === 1) onWait?.(reason);
      await sleep(PAUSE_MS * (0.5 + Math.random()), undefined, { signal });
    }
  }
}
