import type { Address, Settings } from "./address";

/**
 * Whose SQL a pool runs. The application's, such as `ctx.sql`, means what it would on the application's own
 * connections: only the text in which values travel is fixed.
 */
export type Runs = "engine" | "application";

/** The text that the driver can read. */
const FORMATS: Settings = {
  datestyle: "ISO, MDY",
  intervalstyle: "postgres",
  extra_float_digits: "1",
  bytea_output: "hex",
};

/**
 * All that the engine's SQL depends on. Each is PostgreSQL's own default. It does not depend on `TimeZone` or
 * `search_path`, which stay the database's, as does `synchronous_commit`.
 */
export const ENGINE: Settings = {
  ...FORMATS,
  // A claim counts after it has its lock, and must then see what the last holder committed.
  default_transaction_isolation: "read committed",
  standard_conforming_strings: "on",
  array_nulls: "on",
  quote_all_identifiers: "off",
  // The engine has deadlines of its own, and a migration or a vacuum must have none.
  statement_timeout: "0",
  lock_timeout: "0",
  idle_in_transaction_session_timeout: "0",
  idle_session_timeout: "0",
  transaction_timeout: "0",
};

/** PgBouncer sets these for each client on whichever server connection it lends, and refuses all others at startup. */
const CARRIED_BY_POOLERS = ["datestyle", "timezone", "standard_conforming_strings"];

export interface SessionSettings {
  /** Sent as a connection opens, so that they overrule a role's and a database's, and outlast a `reset all`. */
  atStartup: Settings;
  /** Behind a pooler, set in each transaction, so that they end with it. */
  local: Settings;
}

const pick = (settings: Settings, keep: (name: string) => boolean): Settings =>
  Object.fromEntries(Object.entries(settings).filter(([name]) => keep(name)));

/** The style of output changes, but "03/02/2030" in the application's SQL stays the day that it was. */
function isoIn(dateStyle = ""): string {
  if (/ymd/i.test(dateStyle)) return "ISO, YMD";
  return /dmy|(?<!non)euro|german(?!.*mdy)/i.test(dateStyle) ? "ISO, DMY" : "ISO, MDY";
}

export function settingsFor(runs: Runs, { settings, found, pooled }: Address): SessionSettings {
  const own = { ...found, ...settings };
  // A server before 17 does not know the last.
  const ours =
    runs === "engine" ? pick(ENGINE, (name) => name !== "transaction_timeout" || name in own) : FORMATS;
  const all = { ...settings, ...ours, datestyle: isoIn(own.datestyle) };
  if (!pooled) return { atStartup: all, local: {} };
  // The engine's go with every statement, since another client may have left any setting on a server connection.
  const needed = (name: string): boolean =>
    runs === "engine" ? name !== "idle_session_timeout" : name in own;
  return { atStartup: pick(all, (name) => CARRIED_BY_POOLERS.includes(name)), local: pick(all, needed) };
}
