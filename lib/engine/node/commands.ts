import type { Stack } from "../../model/jobs/evidence";
import { startLoop, type Loop } from "../../runtime/loop";
import { answerStack, readCommands, type Command } from "../store";
import { endRescued } from "./lease/end-rescued";
import type { NodeContext } from "./node-context";
import { interrupted } from "./workers/assignment";

const POLL_MS = 1000;
const AGAIN_MS = 100;

/** Carries out the kills, cancels and stack requests that any console has stored for this node, and heeds a rescue. */
export function followCommands(context: NodeContext): Loop {
  const { sql, reserved, log, node, supervisor } = context;
  const answering = new Map<string, Promise<Stack | null>>();
  const seen = new Set<string>();

  /** Requests for one job's stack share a look, since a look at an awaiting handler holds up its worker. */
  function stackOf(jobId: string): Promise<Stack | null> {
    const found = supervisor.find(jobId);
    const stack =
      answering.get(jobId) ?? found?.worker.stack(found.assignment).finally(() => answering.delete(jobId));
    if (stack) answering.set(jobId, stack);
    return stack ?? Promise.resolve(null);
  }

  async function answer({ jobId, detail: id }: Command): Promise<void> {
    seen.add(id);
    const stack = await stackOf(jobId);
    await answerStack(sql, id, stack).catch(() => {
      // It is still unanswered, so a later pass tries again.
    });
    seen.delete(id);
  }

  function stop({ kind, jobId, detail: actor }: Command): void {
    const found = supervisor.find(jobId);
    if (kind === "cancel") void found?.worker.takeBack();
    else if (kind === "interrupt")
      void found?.worker.stop(found.assignment, interrupted(`Its rule was stopped by ${actor}`));
    else
      void found?.worker.stop(found.assignment, {
        outcome: "killed",
        error: { name: "KilledError", message: `Killed by ${actor}` },
      });
  }

  async function pass(): Promise<number> {
    const commands = await readCommands(reserved, node.id);
    for (const command of commands) {
      if (command.kind !== "stack") stop(command);
      else if (!seen.has(command.detail)) void answer(command);
    }
    await endRescued(context);
    // A job may be between its claim and its worker, where there is nothing to stop yet.
    return commands.some((command) => command.kind !== "stack") ? AGAIN_MS : POLL_MS;
  }
  return startLoop({ name: "read kills and stack requests", intervalMs: POLL_MS, log, pass });
}
