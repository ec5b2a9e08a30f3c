import type { Sql } from "../../../db/connection";
import type { LoadedConfig } from "../../config/load";
import type { DatabaseClock } from "../../runtime/clock";
import type { Feature } from "../../runtime/feature";
import type { Log } from "../../runtime/logger";
import type { Activity } from "./activity";
import type { Controls } from "./controls";
import type { Lease } from "./lease/lease";
import type { NodeIdentity } from "./lease/node-row";
import type { NodePart } from "./node-part";
import type { Ledger } from "./outcomes/ledger";
import type { Supervisor } from "./workers/supervisor";

/** A running node, as its own loops see it. */
export interface NodeContext {
  databaseUrl: string;
  sql: Sql;
  /** The connection kept for the lease and for kills, on which nothing slow runs. */
  reserved: Sql;
  log: Log;
  clock: DatabaseClock;
  node: NodeIdentity;
  loaded: LoadedConfig;
  features: readonly NodePart[];
  featureList: readonly Feature[];
  controls: Controls;
  activity: Activity;
  lease: Lease;
  ledger: Ledger;
  supervisor: Supervisor;
}
