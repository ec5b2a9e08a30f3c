import type { WriteOutage, WriteWatch } from "../../../../db/watch-writes";
import { messageOf } from "../../../model/errors";
import type { Log } from "../../../runtime/logger";
import { startLoop } from "../../../runtime/loop";
import type { Service } from "../../../runtime/service";
import { composeUnwritable, composeWritable, messageIdOf } from "../database-alerts";
import type { Alert } from "../model/api";
import type { StoredChannel } from "../stored-settings";
import { waitAfter } from "./outbox";
import { sendableChannels, sendAlert, type Message, type Sending } from "./send-alert";

const POLL_MS = 500;
/** A failover may show a standby for a moment, which should wake nobody. */
const CHECKS_BEFORE_ALERT = 3;
/** For a receiver that stays down while outages come and go. */
const MOST_WAITING = 10;

interface Unsent extends Message {
  channel: StoredChannel;
  tries: number;
  queuedAt: number;
  dueAt: number;
}

/**
 * Alerts while the database takes no writes, and again when it does. The outbox cannot be used then, so each process
 * sends by itself, from memory. `lastRead` gives nothing while the process is held, or has read no channels yet.
 */
export function startOutageSender(
  writes: WriteWatch,
  lastRead: () => Sending | undefined,
  log: Log,
): Service {
  /** By channel, the oldest first. */
  const unsent = new Map<string, Unsent[]>();
  const underWay = new Map<string, Promise<void>>();
  let told: { outage: WriteOutage; channels: StoredChannel[] } | undefined;

  function queue(outage: WriteOutage, channels: StoredChannel[], content: Alert): void {
    for (const channel of channels) {
      const { name } = channel.definition;
      const id = messageIdOf(outage, content.type, name);
      const waiting = unsent.get(name) ?? [];
      if (waiting.length >= MOST_WAITING) waiting.splice(1, 1);
      waiting.push({ id, content, accepted: [], channel, tries: 0, queuedAt: performance.now(), dueAt: 0 });
      unsent.set(name, waiting);
    }
  }

  async function sendFirst(waiting: Unsent[], alert: Unsent, sending: Sending): Promise<void> {
    const tries = ++alert.tries;
    try {
      await sendAlert(alert.channel, alert, sending);
    } catch (error) {
      if (tries === 1 && !sending.signal?.aborted)
        log.warn(
          `Cannot send an alert to "${alert.channel.definition.name}", will try again: ${messageOf(error)}`,
        );
      const waitMs = waitAfter(error, { tries, ageMs: performance.now() - alert.queuedAt });
      if (waitMs !== null) return void (alert.dueAt = performance.now() + waitMs);
    }
    waiting.shift();
  }

  async function pass(): Promise<void> {
    const [outage, sending] = [writes.outage(), lastRead()];
    if (!sending) return;
    const { settings } = sending;
    if (told && told.outage.id !== outage?.id) {
      queue(told.outage, told.channels, composeWritable(told.outage, settings));
      told = undefined;
    }
    if (!told && outage && outage.checks >= CHECKS_BEFORE_ALERT) {
      const channels = sendableChannels(sending);
      queue(outage, channels, composeUnwritable(outage, settings));
      told = { outage, channels };
    }
    for (const [name, waiting] of unsent) {
      const [first] = waiting;
      if (!first || first.dueAt > performance.now() || underWay.has(name)) continue;
      const sent = sendFirst(waiting, first, sending).finally(() => underWay.delete(name));
      underWay.set(name, sent);
    }
  }

  const name = "alert of a database that takes no writes";
  const loop = startLoop({ name, intervalMs: POLL_MS, log, pass });
  return {
    async stop(): Promise<void> {
      await loop.stop();
      await Promise.all(underWay.values());
    },
  };
}
