import { trackedLine } from "../../features/events";
import { messageOf } from "../../model/errors";
import { dropLine } from "../protocol/worker-protocol";
import { EventRing } from "./event-ring";

const LAST_EVENTS_MS = 1000;

/** This process's, which its watchdog empties. */
export const eventRing = new EventRing();

// For a handler that calls `process.exit`, or throws where nothing catches it.
process.on("exit", () => eventRing.waitUntilRead(LAST_EVENTS_MS));

/** `ctx.track`. It never throws: what is no event is counted as dropped, and its fault is returned. */
export function track(job: string, name: unknown, data: unknown): string | undefined {
  try {
    eventRing.write(`${trackedLine(job, name, data)}\n`);
    return undefined;
  } catch (error) {
    const fault = messageOf(error);
    eventRing.write(dropLine("invalid", 1, fault));
    return fault;
  }
}
