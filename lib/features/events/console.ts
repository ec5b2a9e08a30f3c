import type { ConsoleService } from "../../server/call-context";
import type { ChangeSignal } from "../../server/stream/read-pulse";
import { startCollector, type RunningCollector } from "./collector/start-collector";
import { collectorSchema, eventSchema } from "./model/api";

export const consoleService: ConsoleService<RunningCollector> = {
  needsDatabaseToStop: true,
  async start({ sql, log }) {
    const events = startCollector({ sql: () => sql, kind: "console", log });
    // So that its first request meets the settings in force. Its loop makes up for a fault.
    await events.sync().catch(() => {});
    return events;
  },
};

export const changeSignals: ChangeSignal[] = [
  {
    name: "events",
    read: (sql) => sql`select max(moved_at) from signalbox.event_flush`,
    affects: ["overview", "events", "collectors"],
  },
  {
    name: "collectors",
    read: (sql) => sql`select max(changed_at) from signalbox.collector`,
    affects: ["overview", "collectors"],
  },
];

export const namedSchemas = { Collector: collectorSchema, Event: eventSchema };
