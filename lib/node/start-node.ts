import { connect, type Sql } from "../../db/connection";
import { listen, type Topic } from "../../db/notifications";
import type { LoadedConfig } from "../config/load";
import { readOverrides } from "../config/overrides";
import { nameSchema, validate } from "../model/validate";
import { DatabaseClock, monotonic } from "../runtime/clock";
import { within } from "../runtime/deadline";
import { createLog } from "../runtime/logger";
import type { Loop } from "../runtime/loop";
import type { Service } from "../runtime/service";
import {
  startCallbackTimeouts,
  startHousekeeping,
  startPromotion,
  startRescue,
  startRollups,
  startRouting,
  startStatistics,
} from "./chores";
import { followCommands } from "./commands";
import { Controls } from "./controls";
import { startDispatch, type Dispatch } from "./dispatch";
import { EngineEvents } from "./engine-events";
import { startFeatures, type NodeService } from "./features";
import { followSettings } from "./follow-settings";
import { Lease } from "./lease";
import { Ledger } from "./ledger";
import type { NodeContext } from "./node-context";
import { registerNode, renewNode, unregisterNode } from "./node-row";
import { startPatrol } from "./patrol";
import { publish } from "./publish";
import { startRekeying } from "./rekey";
import { followSemaphores } from "./semaphores";
import { showRunning } from "./show-running";
import { followStatus, publishStatus } from "./status";
import { Supervisor } from "./supervisor";

export interface NodeOptions {
  databaseUrl: string;
  loaded: LoadedConfig;
  /** The host's name by default. */
  name?: string;
  /** Gives up a start that is waiting for the table of a rule. */
  signal?: AbortSignal;
}

export interface RunningNode extends Service {
  name: string;
}

const POOL_CONNECTIONS = 5;
const QUERY_TIMEOUT_MS = 20_000;
// How long a stopping node keeps trying to store its last outcomes. After that, they are the rescue's to redo.
const LAST_WRITES_MS = 5000;

async function assemble(options: NodeOptions, sql: Sql, reserved: Sql): Promise<NodeContext & Wakes> {
  const { databaseUrl, loaded } = options;
  const name = validate(nameSchema.optional(), options.name, "The node's name");
  await publish(sql, loaded, options.signal);
  const overrides = await readOverrides(sql);
  const node = await registerNode(sql, loaded, name);
  const [clock, grantedAt, leaseMs] = [new DatabaseClock(), monotonic(), loaded.data.lease];
  clock.observe(grantedAt, await renewNode(sql, node, leaseMs), monotonic());

  const log = createLog(`node ${node.name}`);
  const controls = new Controls(loaded.data, node.name, overrides);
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
    ...{ databaseUrl, reserved, loaded, ledger },
    events,
    lease: () => lease,
    wake: () => loops.dispatch?.wake(),
  });
  const lease: Lease = new Lease({
    ...{ sql: reserved, log, clock, node, leaseMs, grantedAt },
    onRenewed: () => supervisor.onLeaseRenewed(),
    onLapsed: () => supervisor.onLeaseLapsed(),
  });
  return { sql, reserved, log, clock, node, controls, events, lease, ledger, supervisor, loops };
}

/** The loops that the parts wake, which can only start once the parts exist. */
interface Wakes {
  loops: { dispatch?: Dispatch; promotion?: Loop; wake?(topic: Topic): void };
}

/** The lease is renewed, and kills are obeyed, for as long as jobs are finishing. */
async function shutDown(context: NodeContext, services: readonly Service[]): Promise<void> {
  const { sql, reserved, log, clock, node, controls, lease, ledger, supervisor } = context;
  const { shutdownGrace } = controls.settings.engine;
  controls.stopping = true;
  await supervisor.retireAll(shutdownGrace, "Its node was shut down before it finished");

  // Apart from the other services, so that no outcome waits for a buffer.
  const eventsStopped = context.events.stop();
  const stopped = Promise.all(services.map((service) => service.stop()));
  async function lastWrites(): Promise<boolean> {
    await stopped;
    await Promise.all([ledger.writer.flush(), ledger.rates.writer.flush()]);
    await Promise.all([ledger.rollups.write(sql, node.id, clock.at()), lease.stop()]);
    await unregisterNode(sql, node.id);
    return true;
  }
  const left = await within(
    LAST_WRITES_MS,
    lastWrites().catch(() => false),
  );
  if (!left)
    log.warn("Stopping without the database. Another node will take this one for lost, and rescue its jobs.");
  ledger.writer.abandon();
  await eventsStopped;
  ledger.rates.writer.abandon();
  await Promise.all([lease.stop(), stopped, sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
}

/** Publishes the config and runs a node on a migrated database, until stopped. */
export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { databaseUrl, loaded } = options;
  const sql = connect(databaseUrl, { name: "node", max: POOL_CONNECTIONS, queryTimeoutMs: QUERY_TIMEOUT_MS });
  const reserved = connect(databaseUrl, {
    name: "lease",
    max: 1,
    queryTimeoutMs: Math.max(loaded.data.lease / 4, 1000),
  });
  const context = await assemble(options, sql, reserved).catch(async (error: unknown) => {
    await Promise.all([sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
    throw error;
  });
  const dispatch = (context.loops.dispatch = startDispatch(context));
  const promotion = (context.loops.promotion = startPromotion(context));
  const wake = (context.loops.wake = (topic): void =>
    services.forEach((service) => service.wakeOn === topic && service.wake?.()));
  const services: NodeService[] = [
    { ...dispatch, wakeOn: "jobs" },
    { ...dispatch, wake: () => dispatch.writeQueued(), wakeOn: "writes" },
    ...followSemaphores(context),
    { ...promotion, wakeOn: "scheduled" },
    { ...followCommands(context), wakeOn: "commands" },
    { ...followSettings(context), wakeOn: "settings" },
    ...[
      startPatrol,
      showRunning,
      followStatus,
      startRescue,
      startRollups,
      startRouting,
      startCallbackTimeouts,
    ].map((start) => start(context)),
    startStatistics(context),
    startRekeying(context),
    startHousekeeping(context, databaseUrl),
    ...startFeatures(context, loaded.data),
    listen(databaseUrl, wake, context.log),
  ];
  // So that the node is listed with its workers from the moment that it is said to run. The loop makes up for a fault.
  await publishStatus(context).catch(() => {});

  let stopping: Promise<void> | undefined;
  return { name: context.node.name, stop: () => (stopping ??= shutDown(context, services)) };
}
