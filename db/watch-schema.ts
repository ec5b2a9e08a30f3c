import type { Log } from "../lib/runtime/logger";
import { startLoop } from "../lib/runtime/loop";
import type { Service } from "../lib/runtime/service";
import type { Sql } from "./connection";
import { misfit, readApplied, readMigrations } from "./migrations";

/** Reports when a newer release has migrated the database past what this one can run on. */
export function watchSchema(sql: Sql, log: Log, onTooOld: (error: Error) => void = () => {}): Service {
  const known = readMigrations();
  async function pass(): Promise<void> {
    const [newer] =
      await sql`select from signalbox.migration where number >= ${known.length} and stops_older`;
    const fault = newer && misfit(known, (await readApplied(sql)) ?? []);
    if (fault) onTooOld(fault);
  }
  return startLoop({ name: "read the schema's version", intervalMs: 3000, log, pass });
}
