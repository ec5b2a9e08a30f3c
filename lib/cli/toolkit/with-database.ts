import { userInfo } from "node:os";
import { connect, type Sql } from "../../../db/connection";
import { within } from "../../runtime/deadline";
import type { DatabaseFlags } from "./flags";
import { runToEnd } from "./lifetime";
import { openDatabase } from "./open-database";
import { keepStdoutForResult } from "./output";

const LAST_STEP_MS = 5000;

function systemUser(): string {
  try {
    return userInfo().username;
  } catch {
    // A container may run under an id that has no name.
    return `uid ${process.getuid?.()}`;
  }
}

/** Who acted, in the audit log. */
export const ACTOR = `cli:${systemUser()}`;

export interface Interruption {
  /** Aborted by Ctrl-C. */
  signal: AbortSignal;
  /** Sets what to do at Ctrl-C while the database is still connected. */
  onInterrupt(step: () => Promise<unknown>): void;
}

export function withDatabase(
  flags: DatabaseFlags,
  work: (sql: Sql, interruption: Interruption) => Promise<void>,
): Promise<void> {
  keepStdoutForResult();
  return runToEnd(async (lifetime) => {
    const { signal } = lifetime;
    const sql = connect(await openDatabase(flags, lifetime), { name: "command", max: 3 });
    let lastStep = async (): Promise<unknown> => undefined;
    let closing: Promise<void> | undefined;
    // Closing the connections is what ends, and rolls back, work that is interrupted.
    signal.addEventListener("abort", () => {
      closing = within(
        LAST_STEP_MS,
        lastStep().catch(() => {}),
      ).then(() => sql.end({ timeout: 0 }));
    });
    await work(sql, { signal, onInterrupt: (step) => void (lastStep = step) }).finally(
      () => closing ?? sql.end(),
    );
  });
}
