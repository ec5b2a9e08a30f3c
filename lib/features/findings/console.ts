import type { ConsoleService } from "../../server/call-context";
import type { ChangeSignal } from "../../server/stream/read-pulse";
import { findingSchema, remedySchema } from "./model/api";
import { RECOUNT_MS } from "./model/leftovers";
import { startWatcher } from "./watcher/watcher";

export const consoleService: ConsoleService = { start: startWatcher };

export const changeSignals: ChangeSignal[] = [
  {
    name: "findings",
    read: (sql) => sql`select changed_at from signalbox.finding_watch`,
    affects: ["findings"],
  },
  {
    // They change with their jobs, and with retention, and neither writes to a finding.
    name: "leftovers",
    read: (sql) =>
      sql`select floor(date_part('epoch', now()) * 1000 / ${RECOUNT_MS}::int) from signalbox.finding where unsettled limit 1`,
    affects: ["findings"],
  },
];

export const namedSchemas = { Finding: findingSchema, Remedy: remedySchema };
