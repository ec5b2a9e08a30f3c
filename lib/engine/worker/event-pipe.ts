import { EventRing } from "./event-ring";

const LAST_EVENTS_MS = 1000;

/** The start of this process's event pipe. Its watchdog empties it. */
export const eventRing = new EventRing();

// For a handler that calls `process.exit`, or throws where nothing catches it.
process.on("exit", () => eventRing.waitUntilRead(LAST_EVENTS_MS));
