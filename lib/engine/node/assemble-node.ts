import { EventEmitter } from "node:events";
import type { Sql } from "../../../db/connection";
import type { LoadedConfig } from "../../config/load";
import { readOverrides } from "../../config/overrides";
import { nameSchema, validate } from "../../model/validate";
import { DatabaseClock, monotonic } from "../../runtime/clock";
import { loadParts, type Feature } from "../../runtime/feature";
import { createLog } from "../../runtime/logger";
import type { Activity } from "./activity";
import { Controls } from "./controls";
import { Lease } from "./lease/lease";
import { registerNode, renewNode } from "./lease/node-row";
import type { NodeContext } from "./node-context";
import { Ledger } from "./outcomes/ledger";
import { publish } from "./publish";
import { Supervisor } from "./workers/supervisor";

export interface NodeOptions {
  databaseUrl: string;
  loaded: LoadedConfig;
  features: readonly Feature[];
  /** The host's name by default. */
  name?: string;
  /** Gives up a start that is waiting for the table of a rule. */
  signal?: AbortSignal;
  /** Called when a newer release has migrated the database past this one. */
  onTooOld?(error: Error): void;
  /** The environment of its workers: this process's by default. */
  env?: NodeJS.ProcessEnv;
  /** Narrows the queues that it takes jobs from. Asked at each claim. */
  serves?(queue: string): boolean;
}

/** Publishes the config, registers the node and builds what its loops share. */
export async function assembleNode(options: NodeOptions, sql: Sql, reserved: Sql): Promise<NodeContext> {
  const { databaseUrl, loaded } = options;
  const name = validate(nameSchema.optional(), options.name, "The node's name");
  const features = await loadParts(options.features, "node");
  await publish(sql, loaded, features, options.signal);
  const overrides = await readOverrides(sql);
  const declared = features.map((feature) => feature.declares?.(loaded.data));
  const node = await registerNode(sql, loaded, declared, name);
  const [clock, grantedAt, leaseMs] = [new DatabaseClock(), monotonic(), loaded.data.lease];
  clock.observe(grantedAt, await renewNode(sql, node, leaseMs), monotonic());

  const log = createLog("node", { node: node.name });
  const controls = new Controls(loaded.data, node.name, overrides, options.serves);
  const activity: Activity = new EventEmitter();
  const shared = { databaseUrl, sql, reserved, log, clock, node, loaded, activity };
  const settings = (): Controls["settings"] => controls.settings;
  const ledger = new Ledger({ ...shared, settings });
  const supervisor: Supervisor = new Supervisor({
    ...shared,
    settings,
    ledger,
    // A copy, since a console in the same process changes `NODE_ENV` when it loads Next.
    env: options.env ?? { ...process.env },
    lease: () => lease,
  });
  const lease: Lease = new Lease({
    ...shared,
    sql: reserved,
    leaseMs,
    grantedAt,
    onRenewed: () => supervisor.onLeaseRenewed(),
    onLapsed: () => supervisor.onLeaseLapsed(),
  });
  return { ...shared, features, featureList: options.features, controls, lease, ledger, supervisor };
}
