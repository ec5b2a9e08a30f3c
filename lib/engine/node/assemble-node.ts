import type { Sql } from "../../../db/connection";
import type { Topic } from "../../../db/notifications";
import type { LoadedConfig } from "../../config/load";
import { readOverrides } from "../../config/overrides";
import { nameSchema, validate } from "../../model/validate";
import { DatabaseClock, monotonic } from "../../runtime/clock";
import { createLog } from "../../runtime/logger";
import type { Loop } from "../../runtime/loop";
import { Controls } from "./controls";
import type { Dispatch } from "./dispatch/dispatch";
import { EngineEvents } from "./engine-events";
import { Lease } from "./lease/lease";
import { registerNode, renewNode } from "./lease/node-row";
import type { NodeContext } from "./node-context";
import { Ledger } from "./outcomes/ledger";
import { publish } from "./publish";
import { Supervisor } from "./workers/supervisor";

export interface NodeOptions {
  databaseUrl: string;
  loaded: LoadedConfig;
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

/** The loops that the parts wake, which can only start once the parts exist. */
export interface Wakes {
  loops: { dispatch?: Dispatch; promotion?: Loop; wake?(topic: Topic, detail?: string): void };
}

/** Publishes the config, registers the node and builds its parts. */
export async function assembleNode(
  options: NodeOptions,
  sql: Sql,
  reserved: Sql,
): Promise<NodeContext & Wakes> {
  const { databaseUrl, loaded } = options;
  const name = validate(nameSchema.optional(), options.name, "The node's name");
  await publish(sql, loaded, options.signal);
  const overrides = await readOverrides(sql);
  const node = await registerNode(sql, loaded, name);
  const [clock, grantedAt, leaseMs] = [new DatabaseClock(), monotonic(), loaded.data.lease];
  clock.observe(grantedAt, await renewNode(sql, node, leaseMs), monotonic());

  const log = createLog("node", { node: node.name });
  const controls = new Controls(loaded.data, node.name, overrides, options.serves);
  const loops: Wakes["loops"] = {};
  const shared = { log, clock, node, settings: (): Controls["settings"] => controls.settings };
  const events = new EngineEvents(sql, log, node.name, shared.settings);
  const ledger = new Ledger({
    ...shared,
    events,
    sql,
    nodeName: node.name,
    onKeyFreed: () => loops.promotion?.wake(),
    onLimitFreed: () => loops.dispatch?.limitFreed(),
    onItemEnded: () => loops.wake?.("fan-outs"),
  });
  const supervisor: Supervisor = new Supervisor({
    ...shared,
    databaseUrl,
    reserved,
    loaded,
    ledger,
    // A copy, since a console in the same process changes `NODE_ENV` when it loads Next.
    env: options.env ?? { ...process.env },
    events,
    lease: () => lease,
    wake: () => loops.dispatch?.wake(),
  });
  const lease: Lease = new Lease({
    sql: reserved,
    log,
    clock,
    node,
    leaseMs,
    grantedAt,
    onRenewed: () => supervisor.onLeaseRenewed(),
    onLapsed: () => supervisor.onLeaseLapsed(),
  });
  return { sql, reserved, log, clock, node, controls, events, lease, ledger, supervisor, loops };
}
