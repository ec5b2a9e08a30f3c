import type { Work } from "../../../cli/toolkit/command";
import { numberOf, parseJsonArgument } from "../../../cli/toolkit/flags";
import { SignalboxError } from "../../../model/errors";
import { inLabels } from "../../../model/text/field-labels";
import type { routes } from "../routes";

export type EnqueueFlags = Partial<
  Record<"queue" | "priority" | "runAt" | "key" | "keyMode" | "debounce" | "debounceMax", string>
>;

const FLAGS = [
  { label: "--debounce", names: ["debounce", "debounce.wait"] },
  { label: "--debounce-max", names: ["debounce.max"] },
  { label: "--run-at", names: ["runAt"] },
  { label: "--key-mode", names: ["keyMode"] },
  ...["queue", "priority", "key"].map((name) => ({ label: `--${name}`, names: [name] })),
];

function refuseByFlags(error: unknown): never {
  if (!(error instanceof SignalboxError) || error.code !== "invalid") throw error;
  throw new SignalboxError("invalid", inLabels(error.message, FLAGS).message);
}

export function enqueue(task: string, payload = "{}", flags: EnqueueFlags): Work<typeof routes> {
  const { queue, priority, runAt, key, keyMode, debounce: wait, debounceMax: max } = flags;
  if (max !== undefined && wait === undefined)
    throw new SignalboxError("invalid", "--debounce-max: needs --debounce");
  parseJsonArgument("payload", payload);
  const debounce = wait && { wait, max };
  const options = { task, queue, priority: priority && numberOf(priority), runAt, key, keyMode, debounce };
  // As text, since parsing would round a payload's long numbers.
  const body = new Blob([`${JSON.stringify(options).slice(0, -1)},"payload":${payload}}`]);
  return async ({ call, printReply }) =>
    printReply(await call("POST /jobs", { body }).catch(refuseByFlags), ({ id, added, replaced }) => [
      added
        ? `Enqueued job ${id}`
        : replaced
          ? `Job ${id} has this key, and now has this payload`
          : `Nothing was enqueued: job ${id} has this key`,
    ]);
}
