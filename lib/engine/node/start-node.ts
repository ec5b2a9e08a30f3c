import { connect, patienceFor } from "../../../db/connection";
import { listen } from "../../../db/notifications";
import { renewablePool, renewOnSilence } from "../../../db/renewable-pool";
import { watchSchema } from "../../../db/watch-schema";
import { within } from "../../runtime/deadline";
import type { Service } from "../../runtime/service";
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
import { startDispatch } from "./dispatch/dispatch";
import { withEchoes } from "./dispatch/echo";
import { startRekeying } from "./dispatch/rekey";
import { startFeatures, type NodeService } from "./features";
import { followHold, isForeign } from "./follow-hold";
import { followSettings } from "./follow-settings";
import { followSemaphores } from "./semaphores";
import { shutDown } from "./shut-down";
import { followStatus, publishStatus } from "./status";
import { startPatrol } from "./workers/patrol";
import { showRunning } from "./workers/show-running";

export interface RunningNode extends Service {
  name: string;
  /** Whether it holds its lease, and is not stopping. */
  isReady(): boolean;
}

const POOL_CONNECTIONS = 5;
const QUERY_TIMEOUT_MS = 20_000;
const HOLD_KNOWN_MS = 5000;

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
    onClose: renewOnSilence(sql),
  });
  async function giveUp(error: unknown): Promise<never> {
    await Promise.all([sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
    throw error;
  }
  const foreign = await isForeign(sql, loaded).catch(giveUp);
  const context = await assembleNode(options, sql, reserved).catch(giveUp);
  const hold = followHold(context, loaded, foreign);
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
    { ...hold, wakeOn: "settings" },
    ...[
      startPatrol,
      showRunning,
      followStatus,
      startRescue,
      startEndingAbandoned,
      startRollups,
      startRouting,
      startStatistics,
      startRekeying,
    ].map((start) => start(context)),
    hold.unlessHeld(() => startCallbackTimeouts(context)),
    hold.unlessHeld(() => startHousekeeping(context, databaseUrl)),
    watchSchema(sql, context.log, options.onTooOld),
    ...startFeatures(context, loaded.data, hold),
    listen(databaseUrl, wake, context.log),
  ];
  await within(HOLD_KNOWN_MS, hold.known);
  // So that the node is listed with its workers from the moment that it is said to run. The loop makes up for a fault.
  await publishStatus(context).catch(() => {});

  let stopping: Promise<void> | undefined;
  return {
    name: context.node.name,
    isReady: () => context.lease.held && !context.controls.stopping,
    stop: () => (stopping ??= shutDown(context, services)),
  };
}
