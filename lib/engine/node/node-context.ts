import type { Sql } from "../../../db/connection";
import type { DatabaseClock } from "../../runtime/clock";
import type { Log } from "../../runtime/logger";
import type { Controls } from "./controls";
import type { EngineEvents } from "./engine-events";
import type { Lease } from "./lease/lease";
import type { NodeIdentity } from "./lease/node-row";
import type { Ledger } from "./outcomes/ledger";
import type { Supervisor } from "./workers/supervisor";

/** The parts of a running node, as its loops see them. */
export interface NodeContext {
  sql: Sql;
  /** The connection kept for the lease and for kills, on which nothing slow runs. */
  reserved: Sql;
  log: Log;
  clock: DatabaseClock;
  node: NodeIdentity;
  controls: Controls;
  events: EngineEvents;
  lease: Lease;
  ledger: Ledger;
  supervisor: Supervisor;
}
