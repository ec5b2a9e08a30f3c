import { details, table } from "../../../cli/toolkit/print";
import { destinationTarget } from "../../../destinations/model";
import type { Subscription } from "../model/subscriptions";

const DROPPED = "No live node has it in its config. Put it back, or delete it.";

function recipients({ destination, forEach }: Pick<Subscription, "destination" | "forEach">): string | null {
  if (!destination) return null;
  const target = destinationTarget(destination);
  if (!forEach) return target;
  return target ? `each row's "to", or else ${target}` : `each row's "to"`;
}

export function subscriptionLines(found: Subscription): string[] {
  return details([
    ["Subscription", `${found.id} ${found.name}`],
    ["Schedule", `${found.description} (${found.cron}, ${found.timezone})`],
    ["Shared schedule", found.schedule],
    ["Next run", found.ended ? "none: it has ended" : found.nextRunAt],
    ["Paused", found.pause && `by ${found.pause.by} at ${found.pause.at}`],
    ["Problem", found.dropped ? DROPPED : found.problem],
    ["Task", found.task],
    ["Params", JSON.stringify(found.params)],
    ["For each row of", found.forEach?.task],
    ["To", recipients(found)],
    ...found.recent.map(({ id, dueAt, state }) => [`Delivery ${id}`, `${state}, due ${dueAt}`] as const),
  ]);
}

export function subscriptionTable(items: readonly Subscription[]): string[] {
  return table([
    ["NAME", "CRON", "ZONE", "NEXT RUN", "LAST", "TASK", "TO"],
    ...items.map(({ name, cron, timezone, nextRunAt, ended, pause, recent, task, ...rest }) => [
      name,
      cron,
      timezone,
      nextRunAt ?? (ended ? "ended" : pause ? "paused" : "stopped"),
      recent.at(-1)?.state ?? "-",
      task,
      recipients(rest) ?? "-",
    ]),
  ]);
}
