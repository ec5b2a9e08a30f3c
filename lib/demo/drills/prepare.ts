import { readOverrides } from "../../config/overrides";
import { activateRule, lockRule } from "../../features/rules";
import type { Control, ControlKind } from "../../model/config/controls";
import { SignalboxError } from "../../model/errors";
import { changeControls } from "../../server/change-controls";
import type { DrillContext } from "./drill";

// A drill takes back its own cure, so that it works twice, and tells of that. All else that an operator did stays.

export function pausedError(what: string, by?: string | null): SignalboxError {
  const message = `${what} is paused${by ? ` by ${by}` : ""}, so this drill would show nothing. Resume it first.`;
  return new SignalboxError("conflict", message);
}

/** For the tasks and queues whose jobs the drill needs to run. */
export async function refusePaused(
  { sql }: DrillContext,
  needs: Record<"task" | "queue", string[]>,
): Promise<void> {
  for (const { kind, name, setting, value, changedBy } of await readOverrides(sql)) {
    if ((kind === "task" || kind === "queue") && needs[kind].includes(name) && setting === "paused" && value)
      throw pausedError(`The ${kind} ${name}`, changedBy);
  }
}

/** Puts one setting back to the config's value, if it differs. */
export async function resetControl(
  { sql, actor, audit, tell }: DrillContext,
  kind: ControlKind,
  name: string,
  setting: Control,
): Promise<void> {
  const overrides = await readOverrides(sql);
  if (!overrides.some((each) => each.kind === kind && each.name === name && each.setting === setting)) return;
  await changeControls({ sql, actor, audit, body: { reset: [setting] } }, kind, name);
  tell(`The ${setting} of ${kind} ${name} is the config's again.`);
}

export async function reactivateRule({ sql, actor, audit, tell }: DrillContext, name: string): Promise<void> {
  const { state } = await lockRule(sql, name);
  if (state === "active") return;
  await activateRule(sql, name, { rerun: false }, actor, { audit });
  tell(`Rule ${name} is active again.`);
}
