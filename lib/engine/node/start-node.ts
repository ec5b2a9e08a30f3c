import { connect, patienceFor } from "../../../db/connection";
import { listen, type Topic } from "../../../db/notifications";
import { renewablePool, renewOnSilence } from "../../../db/renewable-pool";
import { watchSchema } from "../../../db/watch-schema";
import { watchWrites } from "../../../db/watch-writes";
import { within } from "../../runtime/deadline";
import type { Service } from "../../runtime/service";
import { assembleNode, type NodeOptions } from "./assemble-node";
import { choreContext } from "./chore-context";
import { chores } from "./chores";
import { startDispatch } from "./dispatch/dispatch";
import { followHold, isForeign } from "./follow-hold";
import type { Chore, RunningChore } from "./node-part";
import { shutDown } from "./shut-down";
import { publishStatus } from "./status";

export interface RunningNode extends Service {
  name: string;
  /** Whether it holds its lease, and is not stopping. */
  isReady(): boolean;
}

type Started = Omit<Chore, "start"> & { chore: RunningChore };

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
  const hold = followHold(context, foreign);
  const dispatch = startDispatch(context);
  const writes = watchWrites(sql, context.log);
  const forFeatures = choreContext(context, dispatch, hold, writes);

  function run<Context>({ start, unlessHeld, ...when }: Chore<Context>, given: Context): Started {
    return { ...when, chore: unlessHeld ? hold.unlessHeld(() => start(given)) : start(given) };
  }
  const wake = (topic: Topic, detail?: string): void =>
    started.forEach(({ chore, wakeOn }) => wakeOn === topic && chore.wake?.(detail));
  const started: Started[] = [
    { chore: dispatch, wakeOn: "jobs" },
    ...chores.map((chore) => run(chore, context)),
    { chore: hold, wakeOn: "settings" },
    { chore: writes },
    { chore: watchSchema(sql, context.log, options.onTooOld) },
    ...context.features.flatMap((feature) => feature.chores ?? []).map((chore) => run(chore, forFeatures)),
    { chore: listen(databaseUrl, wake, context.log) },
  ];
  await within(HOLD_KNOWN_MS, hold.known);
  // So that the node is listed with its workers from the moment that it is said to run. The loop makes up for a fault.
  await publishStatus(context).catch(() => {});

  let stopping: Promise<void> | undefined;
  return {
    name: context.node.name,
    isReady: () => context.lease.held && !context.controls.stopping,
    stop: () => (stopping ??= shutDown(context, started)),
  };
}
