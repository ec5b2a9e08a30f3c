import { freemem } from "node:os";
import type { Settings } from "../../../config/settings";
import type { WorkerMessage } from "../../protocol/worker-protocol";
import type { Activity } from "../activity";
import type { Place } from "./place";
import type { WorkerMemory } from "./worker-memory";

export type UsageMessage = Extract<WorkerMessage, { type: "spent" | "grown" | "checked" }>;

export interface MeasuredWorker {
  readonly place: Place;
  readonly backend: string;
  readonly memory: WorkerMemory;
  replace(why: string): void;
}

interface UsageParts {
  activity: Activity;
  settings(): Settings;
  /** In a container with a limit on memory. */
  spareBytes: (() => number) | undefined;
}

/** Elsewhere the free memory leaves out what the system would give back. */
const spareOnHost = (): number => (process.platform === "linux" ? freemem() : Infinity);

/** Acts on what a worker says of its time and memory, and passes it on to the features. */
export function hearUsage(parts: UsageParts, worker: MeasuredWorker, message: UsageMessage): void {
  const { activity, settings, spareBytes = spareOnHost } = parts;
  if (message.type === "spent") return void activity.emit("timeSpent", message.tasks);
  const { place, backend: id, memory } = worker;
  const why = memory.hear(message) ?? memory.pastMaxGrowth(settings());
  if (message.type === "checked")
    activity.emit(
      "memoryChecked",
      { id, name: place.name, ...memory.bounds, spareBytes: spareBytes() },
      message.check,
    );
  if (why) worker.replace(why);
}
