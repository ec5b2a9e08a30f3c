import { startLoop, type Loop } from "../../runtime/loop";
import { answerProfile, answerStack, readCommands, type Command } from "../store";
import { endRescued } from "./lease/end-rescued";
import type { NodeContext } from "./node-context";
import { LiveProfiles } from "./profiles/live-profiles";
import { interrupted } from "./workers/assignment";
import { LiveStacks } from "./workers/live-stacks";

const POLL_MS = 1000;
const AGAIN_MS = 100;

const isStop = ({ kind }: Command): boolean => kind === "kill" || kind === "interrupt" || kind === "cancel";

/** Carries out the kills, cancels, and requests for stacks and profiles that any console has stored for this node, and heeds a rescue. */
export function followCommands(context: NodeContext): Loop {
  const { sql, reserved, log, node, supervisor } = context;
  const stacks = new LiveStacks(supervisor);
  const profiles = new LiveProfiles(supervisor, stacks);
  const seen = new Set<string>();

  async function carryOut({ kind, target, detail: id, forMs }: Command): Promise<void> {
    if (forMs !== null) return answerProfile(sql, id, await profiles.ofJob(target, forMs));
    return answerStack(sql, id, await (kind === "stack" ? stacks.ofJob(target) : stacks.ofTask(target)));
  }

  async function answer(command: Command): Promise<void> {
    seen.add(command.detail);
    await carryOut(command).catch(() => {
      // It is still unanswered, so a later pass tries again.
    });
    seen.delete(command.detail);
  }

  function stop({ kind, target: jobId, detail: actor }: Command): void {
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
      if (isStop(command)) stop(command);
      else if (!seen.has(command.detail)) void answer(command);
    }
    await endRescued(context);
    // A job may be between its claim and its worker, where there is nothing to stop yet.
    return commands.some(isStop) ? AGAIN_MS : POLL_MS;
  }
  return startLoop({ name: "read kills and stack requests", intervalMs: POLL_MS, log, pass });
}
