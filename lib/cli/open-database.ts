import { connect, type Sql } from "../../db/connection";
import { errorCode, isUnreachable } from "../../db/faults";
import { migrate } from "../../db/migrator";
import { assumePooler } from "../../db/pooler";
import { localDatabaseFolder } from "../local-db/find-url";
import { openLocalDatabase } from "../local-db/local-database";
import { isSignalboxError, messageOf, SignalboxError } from "../model/errors";
import { LEAVE_PGLITE, PGLITE_LIMITS } from "../model/pglite";
import type { DatabaseFlags } from "./flags";
import type { Lifetime } from "./lifetime";
import { say } from "./report";

const FIRST_ANSWER_MS = 15_000;

interface Place {
  url: string;
  /** Where the URL came from, for an error to name. */
  source: string;
  isLocal?: true;
}

function connectTo({ url, source }: Place): Sql {
  const invalid = new SignalboxError(
    "invalid",
    `${source} is not a PostgreSQL URL. Its form is postgres://USER@HOST:5432/DATABASE, with :PASSWORD after the user, percent-encoded.`,
  );
  // An "@" in the path means that a "/" or "#" in the password ended the host early.
  if (!/^postgres(ql)?:\/\//.test(url) || /^[^/]*\/\/[^/?#@]*([/#][^?]*|\?[^=]*)@/.test(url)) throw invalid;
  try {
    return connect(url, { name: "migrate", max: 1 });
  } catch (error) {
    // The driver reads the certificates that a URL names.
    if (error instanceof Error && "path" in error)
      throw new SignalboxError("invalid", `${source} names a file that cannot be read: ${error.message}`);
    throw invalid;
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
async function reach(sql: Sql, { url, isLocal }: Place, signal: AbortSignal): Promise<string> {
  const silence = new AbortController();
  setTimeout(() => silence.abort(new Error("it does not answer")), FIRST_ANSWER_MS).unref();
  const answer = isLocal ? sql`select`.then(() => url) : assumePooler(sql, url)();
  return unless(signal, unless(silence.signal, answer)).catch((error: unknown) => {
    throw refusal("connect to", sql, error);
  });
}

async function migrated(place: Place, { signal }: Lifetime): Promise<string> {
  const sql = connectTo(place);
  try {
    const url = await reach(sql, place, signal);
    // This may wait on another process's migration. Abandoned, it is rolled back.
    const applied = await unless(signal, migrate(sql)).catch((error: unknown) => {
      if (isSignalboxError(error)) throw error;
      throw refusal(isUnreachable(error) ? "stay connected to" : "migrate", sql, error);
    });
    if (applied) say(`Applied ${applied} migration${applied === 1 ? "" : "s"}`);
    return url;
  } finally {
    await sql.end({ timeout: 0 });
  }
}

async function startLocal(folder: string, lifetime: Lifetime): Promise<Place> {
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

async function locate({ databaseUrl }: DatabaseFlags, lifetime: Lifetime): Promise<Place> {
  if (databaseUrl) return { url: databaseUrl.trim(), source: "--database-url" };
  if (process.env.DATABASE_URL) return { url: process.env.DATABASE_URL.trim(), source: "DATABASE_URL" };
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
  const place = await locate(flags, lifetime);
  const sql = connectTo(place);
  await lifetime.own({ stop: () => sql.end({ timeout: 0 }) });
  await reach(sql, place, lifetime.signal);
  return sql;
}
