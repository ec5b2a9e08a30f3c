import { within } from "../../runtime/deadline";
import type { Service } from "../../runtime/service";
import { unregisterNode } from "./lease/node-row";
import type { NodeContext } from "./node-context";

// How long a stopping node keeps trying to store its last outcomes. After that, they are the rescue's to redo.
const LAST_WRITES_MS = 5000;

/** The lease is renewed, and kills are obeyed, for as long as jobs are finishing. */
export async function shutDown(context: NodeContext, services: readonly Service[]): Promise<void> {
  const { sql, reserved, log, clock, node, controls, lease, ledger, supervisor } = context;
  const { shutdownGrace } = controls.settings.engine;
  controls.stopping = true;
  await supervisor.retireAll(shutdownGrace, "Its node was shut down before it finished");

  // Apart from the other services, so that no outcome waits for a buffer.
  const eventsStopped = context.events.stop();
  const stopped = Promise.all(services.map((service) => service.stop()));
  async function lastWrites(): Promise<boolean> {
    await stopped;
    await Promise.all([ledger.writer.flush(), ledger.rates.writer.flush(), ledger.lateFaults.flush()]);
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
  ledger.lateFaults.abandon();
  await Promise.all([lease.stop(), stopped, sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
}
