import type { ConsoleService } from "../../server/call-context";
import type { ChangeSignal } from "../../server/stream/read-pulse";
import { findingSchema, remedySchema } from "./model/api";
import { startWatcher } from "./watcher/watcher";

export const consoleService: ConsoleService = { start: startWatcher };

export const changeSignals: ChangeSignal[] = [
  {
    name: "findings",
    read: (sql) => sql`select changed_at from signalbox.finding_watch`,
    affects: ["findings"],
  },
];

export const namedSchemas = { Finding: findingSchema, Remedy: remedySchema };
