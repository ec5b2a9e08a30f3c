import { UNWRITABLE, type UnwritableCause } from "../lib/model/unwritable";
import type { Log } from "../lib/runtime/logger";
import { startLoop } from "../lib/runtime/loop";
import type { Service } from "../lib/runtime/service";
import { checkWrites, retireOutageId } from "./check-writes";
import type { Sql } from "./connection";
import { unwritableCause } from "./faults";

const CHECK_MS = 2000;

export interface WriteOutage {
  id: string;
  cause: UnwritableCause;
  /** When this process first saw it. */
  since: Date;
  /** How many checks in a row have. */
  checks: number;
}

export interface WriteWatch extends Service {
  /** Null while the database takes writes, and undefined until the first check has ended. */
  outage(): WriteOutage | null | undefined;
  /** Give it the fault of a write, and it need not wait for its own probe to fail. */
  noteFault(error: unknown): void;
}

/** Follows whether a database that answers also takes writes. While it does not answer, the last finding stands. */
export function watchWrites(sql: Sql, log: Log): WriteWatch {
  let outage: WriteOutage | null | undefined;
  let refused = false;

  async function pass(): Promise<void> {
    const hints = { refused, wasFull: outage?.cause === "disk-full" };
    refused = false;
    const { cause, outageId } = await checkWrites(sql, hints);
    if (cause) {
      if (cause !== outage?.cause) log.error(UNWRITABLE[cause]);
      outage = { id: outageId, since: new Date(), ...outage, cause, checks: (outage?.checks ?? 0) + 1 };
      return;
    }
    // At a start too, since every process that saw the last outage may have ended during it.
    if (outage !== null) await retireOutageId(sql, outage?.id ?? outageId);
    if (outage) log.info("The database takes writes again");
    outage = null;
  }

  const loop = startLoop({ name: "check that the database takes writes", intervalMs: CHECK_MS, log, pass });
  return {
    outage: () => outage,
    noteFault(error): void {
      const cause = unwritableCause(error);
      refused ||= cause === "disk-full";
      if (cause && !outage) loop.wake();
    },
    stop: loop.stop,
  };
}
