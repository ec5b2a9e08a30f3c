import { createServer, type Server } from "node:http";
import { unwritableCause } from "../../../db/faults";
import { watchSchema } from "../../../db/watch-schema";
import { publishConsoleAddress } from "../../engine/store";
import { features } from "../../features";
import { consoleUrl } from "../../model/api/url";
import { createLog } from "../../runtime/logger";
import { tryPort } from "../../runtime/ports";
import { SIGN_IN_PATH } from "../../server/access/model/session";
import { openContext } from "../../server/context";
import { createRequestListener } from "../../server/http/request-listener";
import { openPages } from "../../server/pages/open-pages";
import type { Route } from "../../server/route";
import { loadRoutes } from "../../server/routes";
import type { AddressFlags, DatabaseFlags } from "../toolkit/flags";
import { type Lifetime } from "../toolkit/lifetime";
import { openDatabase } from "../toolkit/open-database";
import { say } from "../toolkit/output";
import { listen, listenError } from "./listen";
import type { ProjectFlags } from "./run-project";

const SHUTDOWN_GRACE_MS = 3000;
const SHORT_TOKEN = 16;

interface ConsoleOptions {
  /** Of a database that has been migrated. */
  databaseUrl: string;
  /** The config's, beside a node. */
  environment?: string;
  /** The demo's drills, which are served beside the console's own routes. */
  drills?: Route[];
}

/** Call it first: a start that is bound to fail must not create a database or claim a job. */
export async function checkAddress({ host, port }: AddressFlags): Promise<void> {
  await tryPort(host, port).catch((error: unknown) => {
    throw listenError(error, host, port);
  });
}

/** Lets the requests under way finish, for a short while. */
async function close(server: Server): Promise<void> {
  const idle = setInterval(() => server.closeIdleConnections(), 25);
  const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(idle);
  clearTimeout(deadline);
}

/** Serves the API and the pages. It resolves once `/api/health` answers. */
export async function runConsole(
  { host, port, basePath = "" }: AddressFlags,
  { drills, ...options }: ConsoleOptions,
  lifetime: Lifetime,
): Promise<void> {
  const [log, demo] = [createLog("console"), drills && (true as const)];
  const token = process.env.SIGNALBOX_TOKEN?.trim() || undefined;
  if (token && token.length < SHORT_TOKEN) {
    log.warn("SIGNALBOX_TOKEN is short enough to be guessed. Use the output of: openssl rand -base64 32");
  }
  const context = await openContext({ ...options, features, token, basePath, log, demo });
  const schemaWatch = watchSchema(context.sql, log, lifetime.fail);
  // Together, since closing the pool is what ends a watch that waits on a silent database.
  await lifetime.own({ stop: async () => void (await Promise.all([schemaWatch.stop(), context.stop()])) });
  const pages = await lifetime.own(openPages(basePath));
  const routes = [...(await loadRoutes(features)), ...(drills ?? [])];
  // Longer than a proxy's usual 60 s, so that it is never we who close a connection that it is about to use.
  const server = createServer(
    { keepAliveTimeout: 65_000 },
    createRequestListener(context, routes, pages.render),
  );
  const url = (await listen(server, host, port)) + basePath;
  await lifetime.own({
    stop() {
      // Streams never end by themselves, and the server waits for every reply.
      void context.changes.stop();
      return close(server);
    },
  });

  /** Records the console's address, and says how to sign in. A token that was given stays out of logs. */
  async function announce(): Promise<string> {
    await publishConsoleAddress(context.sql, url);
    if (token) return "with the token in SIGNALBOX_TOKEN";
    // No command reaches the demo's database, so a link is its only way back in.
    const link = await context.access.issueToken(demo);
    if (link) return url + consoleUrl(SIGN_IN_PATH, { query: { token: link } });
    return "with your name and password, or with a link from `signalbox users link`";
  }

  const signIn = await announce().catch((error: unknown) => {
    // The console has to come up even so, to say what is wrong.
    if (!unwritableCause(error)) throw error;
    return "not possible until the database takes writes again. Open sessions and bearer tokens still work";
  });
  lifetime.signal.throwIfAborted();
  say(`Console: ${url}\nSign in: ${signIn}`, { url });
}

export async function consoleAlone(flags: DatabaseFlags & AddressFlags, lifetime: Lifetime): Promise<void> {
  await checkAddress(flags);
  await runConsole(flags, { databaseUrl: await openDatabase(flags, lifetime) }, lifetime);
}

export async function start(flags: ProjectFlags & AddressFlags, lifetime: Lifetime): Promise<void> {
  await checkAddress(flags);
  const { runProject } = await import("./run-project");
  // The node goes first, so that a healthy console means a published catalogue and installed rules.
  await runConsole(flags, await runProject(flags, lifetime), lifetime);
}
