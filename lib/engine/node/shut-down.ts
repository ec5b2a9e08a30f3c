import { within } from "../../runtime/deadline";
import type { Service } from "../../runtime/service";
import { unregisterNode } from "./lease/node-row";
import type { NodeContext } from "./node-context";

// How long a stopping node keeps trying to store its last outcomes. After that, they are the rescue's to redo.
const LAST_WRITES_MS = 5000;

/** The lease is renewed, and kills are obeyed, for as long as jobs are finishing. */
export async function shutDown(
  context: NodeContext,
  chores: readonly { chore: Service; savesOnStop?: boolean }[],
): Promise<void> {
  const { sql, reserved, log, node, controls, lease, ledger, supervisor } = context;
  const { shutdownGrace } = controls.settings.engine;
  controls.stopping = true;
  await supervisor.retireAll(shutdownGrace, "Its node was shut down before it finished");

  const stop = (saving: boolean): Promise<unknown> =>
    Promise.all(chores.map(({ chore, savesOnStop = false }) => savesOnStop === saving && chore.stop()));
  // Apart, so that no outcome waits for a buffer.
  const [saved, stopped] = [stop(true), stop(false)];
  async function lastWrites(): Promise<boolean> {
    await stopped;
    await Promise.all([ledger.writer.flush(), ledger.rates.writer.flush(), ledger.lateFaults.flush()]);
    await lease.stop();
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
  await saved;
  ledger.rates.writer.abandon();
  ledger.lateFaults.abandon();
  await Promise.all([lease.stop(), stopped, sql.end({ timeout: 0 }), reserved.end({ timeout: 0 })]);
}
