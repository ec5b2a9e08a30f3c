import type { Sql } from "../../../../db/connection";
import { sessionOf } from "../../../../db/session/open-pool";
import { monotonic } from "../../../runtime/clock";
import { handlerOf, type Handler } from "./driver-query";
import type { Effects } from "./session-effects";

// DISCARD ALL, less the driver's prepared statements and their plans. If it fails, its transaction stays open and
// aborted, so the server refuses whatever was sent behind it.
const RESET = `begin; set session authorization default; reset role; reset all; close all; unlisten *;
  discard temp; discard sequences; select pg_catalog.pg_advisory_unlock_all(); commit`;

/** Makes a client of one connection, which opens on first use. */
export type OpenClient = (onClose: () => void) => Sql;

/** The client as the driver made it. A job's view adds the settings that a pooler needs. */
export const bareOf = (sql: Sql): Sql => sessionOf(sql)?.bare ?? sql;

/** One connection. From one reset to the next it serves one job. */
export class Session {
  readonly sql: Sql;
  readonly send: Handler;
  readonly createdAt = monotonic();
  /** What must be put back on its client before another job gets it. */
  readonly undo: (() => void)[] = [];
  owner: object | undefined;
  ownedAt = 0;
  /** The queries and transactions that are under way on it. */
  active = 0;
  /** A transaction, a reservation, a cursor or a COPY has it to itself. */
  exclusive = false;
  /** Its job has put on it what no other connection can have, and keeps it to the end. */
  pinned = false;
  /** The connection closed while it was pinned, so the job's state is gone. */
  lost = false;
  resetting = false;
  /** To be closed once its job has done with it. */
  unwanted = false;
  /** No other job may have it, even after a reset. */
  spent = false;
  idleTimer: NodeJS.Timeout | undefined;

  /** `onClose` is called when the connection has closed. The driver opens another at the next query. */
  constructor(open: OpenClient, onClose: () => void) {
    this.sql = bareOf(open(onClose));
    this.send = handlerOf(this.sql);
  }

  get idle(): boolean {
    return this.active === 0 && !this.resetting;
  }

  mark({ pins, spends }: Effects): void {
    if (pins) this.pinned = true;
    if (spends) this.spent = true;
  }

  /** It is connected, and its job is not known to have left anything on it, though a database function may have. */
  get looksClean(): boolean {
    return !this.pinned && !this.spent && this.sql.stats.connections > 0;
  }

  /** Goes ahead of any later query. False if it failed. Behind a pooler there is no session of ours to reset. */
  async reset(pooled: boolean): Promise<boolean> {
    for (const step of this.undo.splice(0)) step();
    this.pinned = this.lost = false;
    if (this.sql.stats.connections === 0) return false;
    return pooled || this.sql.unsafe(RESET).then(Boolean, () => false);
  }
}
