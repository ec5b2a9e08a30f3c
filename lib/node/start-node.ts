import { connect, patienceFor } from "../../db/connection";
import { listen } from "../../db/notifications";
import { renewablePool } from "../../db/renewable-pool";
import { watchSchema } from "../../db/watch-schema";
import type { Service } from "../runtime/service";
import { assembleNode, type NodeOptions } from "./assemble-node";
import {
  startCallbackTimeouts,
  startEndingAbandoned,
  startHousekeeping,
  startPromotion,
  startRescue,
  startRollups,
  startRouting,
  startStatistics,
} from "./chores";
import { followCommands } from "./commands";
import { startDispatch } from "./dispatch";
import { withEchoes } from "./echo";
import { startFeatures, type NodeService } from "./features";
import { followSettings } from "./follow-settings";
import { startPatrol } from "./patrol";
import { startRekeying } from "./rekey";
import { followSemaphores } from "./semaphores";
import { showRunning } from "./show-running";
import { shutDown } from "./shut-down";
import { followStatus, publishStatus } from "./status";

export interface RunningNode extends Service {
  name: string;
  /** Whether it holds its lease, and is not stopping. */
  isReady(): boolean;
}

const POOL_CONNECTIONS = 5;
const QUERY_TIMEOUT_MS = 20_000;

/** Publishes the config and runs a node on a migrated database, until stopped. */
export async function startNode(options: NodeOptions): Promise<RunningNode> {
  const { databaseUrl, loaded } = options;
  const patienceMs = patienceFor(loaded.data.lease);
  const sql = renewablePool(() =>
    connect(databaseUrl, {
      name: "node",
      max: POOL_CONNECTIONS,
      queryTimeoutMs: QUERY_TIMEOUT_MS,
      patienceMs,
    }),
  );
  const reserved = connect(databaseUrl, {
    name: "lease",
    max: 1,
    patienceMs,
    queryTimeoutMs: Math.max(loaded.data.lease / 4, 1000),
  });
  const context = await assembleNode(options, sql, reserved).catch(async (error: unknown) => {
    await Promise.all([sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
    throw error;
  });
  const dispatch = (context.loops.dispatch = startDispatch(context));
  const promotion = (context.loops.promotion = startPromotion(context));
  const wake = (context.loops.wake = (topic, detail): void =>
    services.forEach((service) => service.wakeOn === topic && service.wake?.(detail)));
  const services: NodeService[] = [
    { ...withEchoes({ ...dispatch, wake: dispatch.jobsReady }), wakeOn: "jobs" },
    { ...dispatch, wake: () => dispatch.writeQueued(), wakeOn: "writes" },
    ...followSemaphores(context),
    { ...withEchoes(promotion), wakeOn: "scheduled" },
    { ...followCommands(context), wakeOn: "commands" },
    { ...followSettings(context), wakeOn: "settings" },
    ...[
      startPatrol,
      showRunning,
      followStatus,
      startRescue,
      startEndingAbandoned,
      startRollups,
      startRouting,
      startCallbackTimeouts,
      startStatistics,
      startRekeying,
    ].map((start) => start(context)),
    startHousekeeping(context, databaseUrl),
    watchSchema(sql, context.log, options.onTooOld),
    ...startFeatures(context, loaded.data),
    listen(databaseUrl, wake, context.log),
  ];
  // So that the node is listed with its workers from the moment that it is said to run. The loop makes up for a fault.
  await publishStatus(context).catch(() => {});

  let stopping: Promise<void> | undefined;
  return {
    name: context.node.name,
    isReady: () => context.lease.held && !context.controls.stopping,
    stop: () => (stopping ??= shutDown(context, services)),
  };
}
