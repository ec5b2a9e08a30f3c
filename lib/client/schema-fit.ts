import type { Queryable } from "../../db/connection";
import { errorCode } from "../../db/faults";
// Bundled, since an application's bundler leaves a package's files behind.
import journal from "../../db/migrations/meta/_journal.json" with { type: "json" };
import manifest from "../../package.json" with { type: "json" };
import { SignalboxError } from "../model/errors";

/** No such schema, table, function or column. */
const MISSING = new Set(["3F000", "42P01", "42883", "42703"]);
const NO_PRIVILEGE = "42501";

export function isMissingFromSchema(error: unknown): boolean {
  return MISSING.has(errorCode(error) ?? "");
}

/** How a database differs from what this client was built for. */
export interface Misfit {
  /** `ahead` means past a migration that stops older releases. */
  database: "empty" | "behind" | "ahead";
  message: string;
}

export const UNKNOWN_MISFIT = `This database is not set up for Signalbox ${manifest.version}: run "signalbox migrate", and use the client of the same release as your nodes.`;

export function misfitError(message: string, cause?: unknown): SignalboxError {
  return new SignalboxError("unavailable", message, { cause });
}

/** Nothing if the database fits, or if this role may not read its record of migrations. */
export async function readMisfit(sql: Queryable): Promise<Misfit | undefined> {
  const known = journal.entries.length;
  try {
    const [last] = await sql<{ number: number; release: string; stops: boolean }[]>`
      select number, release, stops_older and number >= ${known}::int as stops
      from signalbox.migration order by stops desc, number desc limit 1`;
    if (!last) return { database: "empty", message: UNKNOWN_MISFIT };
    if (last.stops) {
      const message = `This client, of Signalbox ${manifest.version}, is too old for this database, which ${last.release} has migrated. Upgrade the client to ${last.release} or later.`;
      return { database: "ahead", message };
    }
    if (last.number + 1 >= known) return undefined;
    const message = `This client, of Signalbox ${manifest.version}, is newer than this database, which ${last.release} last migrated. Upgrade your nodes, or run "signalbox migrate" with ${manifest.version}.`;
    return { database: "behind", message };
  } catch (error) {
    if (errorCode(error) === NO_PRIVILEGE) return undefined;
    if (!isMissingFromSchema(error)) throw error;
    return {
      database: "empty",
      message: 'This database is not set up for Signalbox: run "signalbox migrate".',
    };
  }
}
