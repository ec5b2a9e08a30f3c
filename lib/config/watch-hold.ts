import type { Sql } from "../../db/connection";
import type { Hold } from "../model/api/engine-state";
import type { Log } from "../runtime/logger";
import { startLoop, type Loop } from "../runtime/loop";
import { holdOf, meetDatabase, type Identity } from "./identity";

const POLL_MS = 1000;

export interface HoldState {
  hold: Hold | null;
  identity: Identity;
  /** The process's own name for it, or else the database's. */
  environment: string | null;
}

export interface HoldWatch extends Loop {
  /** Undefined until the first read has ended. */
  current(): HoldState | undefined;
}

export interface HoldOptions {
  sql: Sql;
  log: Log;
  /** This process's own. */
  environment: string | undefined;
  /** Called after each read. If it throws, `current` stays as it was. */
  onRead?(state: HoldState): Promise<void>;
}

/** Follows whether this process is held, and says so in the log. */
export function watchHold({ sql, log, environment, onRead }: HoldOptions): HoldWatch {
  let state: HoldState | undefined;

  async function pass(): Promise<void> {
    const identity = await meetDatabase(sql, environment);
    const hold = holdOf(identity, environment);
    const next = { hold, identity, environment: environment ?? identity.environment };
    await onRead?.(next);
    if (hold && hold.reason !== state?.hold?.reason) {
      log.error(
        `This process is held. ${hold.reason} It starts no job or delivery, and sends no heartbeat, until you run: signalbox engine release`,
      );
    } else if (!hold && state?.hold) log.info("The hold has been released");
    state = next;
  }

  const loop = startLoop({ name: "see whether the engine is held", intervalMs: POLL_MS, log, pass });
  return { ...loop, current: () => state };
}
