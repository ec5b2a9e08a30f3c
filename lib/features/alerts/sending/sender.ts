import type { HoldState } from "../../../config/watch-hold";
import type { ChoreContext } from "../../../engine/node/node-part";
import { messageOf } from "../../../model/errors";
import { startLoop } from "../../../runtime/loop";
import type { Service } from "../../../runtime/service";
import { holdAlertKey, queueHoldAlert } from "../database-alerts";
import { runGuards } from "../guards";
import { readSetup, type Setup, type StoredChannel } from "../stored-settings";
import {
  missingFrom,
  NOTE_EVERY_MS,
  noteMissing,
  variablesIn,
  variablesOf,
  type Environment,
} from "../variables";
import { beat } from "./heartbeat";
import { startOutageSender } from "./outage-sender";
import { claimAlerts, pruneAlerts, releaseAlert, settleAlert, type ClaimedAlert } from "./outbox";
import { sendableChannels, sendAlert, type Sending } from "./send-alert";

type SenderOptions = Pick<ChoreContext, "sql" | "log" | "features" | "hold" | "writes"> & {
  env?: Environment;
};

const POLL_MS = 1000;
/** With no channel, heartbeat or guard, there is only a change of that to look for. */
const UNUSED_POLL_MS = 3000;
const PRUNE_EVERY_MS = 3_600_000;

/**
 * Sends alerts, pings the heartbeat and runs the guards. Every node and console runs one, in its own process, where no
 * task can hold it up. `processName` is for the Settings view: "node web-1".
 */
export function startAlerts(options: SenderOptions, processName: string): Service {
  const { sql, log, env = process.env, hold, writes, features } = options;
  const stopping = new AbortController();
  const underWay = new Map<string, Promise<void>>();
  let noted = { missing: "", at: -Infinity };
  let prunedAt = -Infinity;
  let lastRead: Sending | undefined;
  let announced = "";

  /** Beside the loop, so that a silent receiver delays only its own channel. */
  function launch(key: string, work: () => Promise<void>, then?: () => void): void {
    if (underWay.has(key)) return;
    const done = work()
      .catch((error: unknown) => {
        if (!stopping.signal.aborted) log.warn(`Cannot ${key}: ${messageOf(error)}`);
      })
      .finally(() => {
        underWay.delete(key);
        then?.();
      });
    underWay.set(key, done);
  }

  async function send(channel: StoredChannel, claim: ClaimedAlert, sending: Sending): Promise<void> {
    try {
      await sendAlert(channel, claim, sending);
    } catch (error) {
      if (stopping.signal.aborted) return releaseAlert(sql, claim);
      if (claim.tries === 1)
        log.warn(`Cannot send an alert to "${claim.channel}", will try again: ${messageOf(error)}`);
      return settleAlert(sql, claim, { error });
    }
    await settleAlert(sql, claim);
  }

  async function noteVariables(setup: Setup): Promise<void> {
    const needed = setup.channels.flatMap(({ definition }) => variablesOf(definition, setup));
    const variables = missingFrom(env, [...needed, ...variablesIn(setup.heartbeat?.url)]);
    const missing = variables.join(", ");
    const changed = missing !== noted.missing;
    if (!changed && (!missing || performance.now() - noted.at < NOTE_EVERY_MS)) return;
    await noteMissing(sql, processName, variables);
    if (changed && missing)
      log.warn(`Cannot send alerts that need ${missing}: not set in this process's environment`);
    noted = { missing, at: performance.now() };
  }

  /** Again when the channels change, since a copy's own config may be published after this process has started. */
  async function announce(state: HoldState, setup: Setup): Promise<void> {
    const names = setup.channels.map(({ definition }) => definition.name);
    const key = JSON.stringify([holdAlertKey(state), names]);
    if (key !== announced) await queueHoldAlert(sql, state, setup);
    announced = key;
  }

  async function pass(): Promise<number> {
    const [setup, state] = [await readSetup(sql), hold.current()];
    if (!state) return POLL_MS / 10;
    const sending = { settings: setup, env, environment: state.environment, signal: stopping.signal };
    lastRead = state.hold ? undefined : sending;
    const has = (variables: string[]): boolean => missingFrom(env, variables).length === 0;
    const keyOf = (channel: string): string => `send an alert to "${channel}"`;
    await noteVariables(setup);
    if (state.hold) await announce(state, setup);
    else if (writes.outage() === null) {
      if (has(variablesIn(setup.heartbeat?.url))) launch("ping the heartbeat URL", () => beat(sql, sending));
      if (setup.guards.length > 0) launch("run the guards", () => runGuards(sql, features, setup.guards));
      if (performance.now() - prunedAt > PRUNE_EVERY_MS) {
        prunedAt = performance.now();
        launch("delete old alerts", () => pruneAlerts(sql));
      }
    }

    const free = sendableChannels(sending).filter(({ definition }) => !underWay.has(keyOf(definition.name)));
    const names = free.map(({ definition }) => definition.name);
    const holdKey = state.hold && holdAlertKey(state);
    for (const claim of names.length > 0 ? await claimAlerts(sql, names, state.environment, holdKey) : []) {
      const channel = free[names.indexOf(claim.channel)];
      if (channel) launch(keyOf(claim.channel), () => send(channel, claim, sending), loop.wake);
    }
    return setup.channels.length + setup.guards.length > 0 || setup.heartbeat ? POLL_MS : UNUSED_POLL_MS;
  }

  const loop = startLoop({ name: "send alerts", intervalMs: POLL_MS, log, pass });
  const outages = startOutageSender(writes, () => lastRead, log);
  return {
    async stop(): Promise<void> {
      stopping.abort();
      await Promise.all([loop.stop(), outages.stop()]);
      await Promise.all(underWay.values());
      if (noted.missing) await noteMissing(sql, processName, []).catch(() => {});
    },
  };
}
