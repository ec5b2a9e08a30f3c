import type { Sql } from "../../../db/connection";
import { errorCode, isUnreachable } from "../../../db/faults";
import { migrate } from "../../../db/migrator";
import { isPostgresUrl, notAUrl } from "../../../db/session/address";
import { connectUnprobed, type UnprobedPool } from "../../../db/session/probe";
import { localDatabaseFolder, refuseLocalInProduction } from "../../local-db/find-url";
import { openLocalDatabase } from "../../local-db/local-database";
import { isSignalboxError, messageOf, SignalboxError } from "../../model/errors";
import { LEAVE_PGLITE, PGLITE_LIMITS } from "../../model/pglite";
import { counted } from "../../model/text/words";
import type { DatabaseFlags } from "./flags";
import type { Lifetime } from "./lifetime";
import { say } from "./output";

const FIRST_ANSWER_MS = 15_000;

interface Address {
  url: string;
  /** Where the URL came from, for an error to name. */
  source: string;
  isLocal?: true;
}

function connectTo({ url, source }: Address): UnprobedPool {
  if (!isPostgresUrl(url)) throw notAUrl(source);
  try {
    return connectUnprobed(url, { name: "migrate", max: 1 });
  } catch (error) {
    if (isSignalboxError(error)) throw error;
    throw new SignalboxError("invalid", `${source} cannot be used: ${messageOf(error)}`);
  }
}

function refusal(what: string, { options }: Sql, error: unknown): SignalboxError {
  const place = options.path || `${options.host[0]}:${options.port[0]}`;
  const cause =
    errorCode(error) === "ECONNREFUSED" ? "the connection was refused. Is it running?" : messageOf(error);
  return new SignalboxError(
    "unavailable",
    `Cannot ${what} the database "${options.database}" at ${place}: ${cause}`,
  );
}

/** Settles as `work` does, or fails as soon as the signal is aborted. */
function unless<T>(signal: AbortSignal, work: Promise<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    if (signal.aborted) reject(signal.reason);
    signal.addEventListener("abort", () => reject(signal.reason));
    work.then(resolve, reject);
  });
}

/** Returns the URL for other pools to use. */
async function reach(
  { sql, probe }: UnprobedPool,
  { url, isLocal }: Address,
  signal: AbortSignal,
): Promise<string> {
  const silence = new AbortController();
  setTimeout(() => silence.abort(new Error("it does not answer")), FIRST_ANSWER_MS).unref();
  // PGlite's server shares one backend as a pooler does, but keeps each client's session.
  const answer = probe().then((probed) => (isLocal ? url : probed));
  return unless(signal, unless(silence.signal, answer)).catch((error: unknown) => {
    throw refusal("connect to", sql, error);
  });
}

async function migrated(address: Address, { signal }: Lifetime): Promise<string> {
  const pool = connectTo(address);
  const { sql } = pool;
  try {
    const url = await reach(pool, address, signal);
    // This may wait on another process's migration. Abandoned, it is rolled back.
    const applied = await unless(signal, migrate(sql, say)).catch((error: unknown) => {
      if (isSignalboxError(error)) throw error;
      throw refusal(isUnreachable(error) ? "stay connected to" : "migrate", sql, error);
    });
    if (applied) say(`Applied ${counted(applied, "migration")}`);
    return url;
  } finally {
    await sql.end({ timeout: 0 });
  }
}

async function startLocal(folder: string, lifetime: Lifetime): Promise<Address> {
  const onPglite = (cause: string): void =>
    say(`${cause}\nMaking a database with PGlite instead, which takes a while`);
  const { url, isPglite } = await lifetime.own(
    openLocalDatabase(folder, { signal: lifetime.signal, onPglite }),
  );
  say(`Using the local database in ${folder}`);
  if (isPglite)
    say(`It runs on PGlite, which is for trying Signalbox out. ${PGLITE_LIMITS.join(" ")} ${LEAVE_PGLITE}`);
  return { url, source: "The local database's URL", isLocal: true };
}

async function locate({ databaseUrl }: DatabaseFlags, lifetime: Lifetime): Promise<Address> {
  if (databaseUrl) return { url: databaseUrl.trim(), source: "--database-url" };
  if (process.env.DATABASE_URL) return { url: process.env.DATABASE_URL.trim(), source: "DATABASE_URL" };
  refuseLocalInProduction("Set DATABASE_URL, or pass --database-url.");
  return startLocal(localDatabaseFolder(), lifetime);
}

/** Starts or joins the local database in `folder`, migrates it, and returns its URL. */
export async function openLocal(folder: string, lifetime: Lifetime): Promise<string> {
  return migrated(await startLocal(folder, lifetime), lifetime);
}

/** The URL of the database that the flag or the environment names, else of the local one, migrated. */
export async function openDatabase(flags: DatabaseFlags, lifetime: Lifetime): Promise<string> {
  return migrated(await locate(flags, lifetime), lifetime);
}

/** One connection to that database, which is left as it is. */
export async function openUnmigrated(flags: DatabaseFlags, lifetime: Lifetime): Promise<Sql> {
  const address = await locate(flags, lifetime);
  const pool = connectTo(address);
  const { sql } = pool;
  await lifetime.own({ stop: () => sql.end({ timeout: 0 }) });
  await reach(pool, address, lifetime.signal);
  return sql;
}
