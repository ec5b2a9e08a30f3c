import { createServer, type Server } from "node:http";
import { unwritableCause } from "../../../db/faults";
import { watchSchema } from "../../../db/watch-schema";
import { publishConsoleAddress } from "../../engine/store";
import { features } from "../../features";
import { consoleUrl } from "../../model/api/url";
import { createLog, type Log } from "../../runtime/logger";
import type { Service } from "../../runtime/service";
import { SIGN_IN_PATH } from "../../server/access/model/session";
import { openContext } from "../../server/context";
import { createRequestListener } from "../../server/http/request-listener";
import { openPages } from "../../server/pages/open-pages";
import type { Route } from "../../server/route";
import { loadRoutes } from "../../server/routes";
import { listen } from "./listen";

const SHUTDOWN_GRACE_MS = 3000;
const SHORT_TOKEN = 16;

export interface ConsoleOptions {
  /** Of a database that has been migrated. */
  databaseUrl: string;
  host: string;
  /** 0 takes any free port. */
  port: number;
  /** A prefix for every path, such as `/ops/jobs`. */
  basePath?: string;
  /** `SIGNALBOX_TOKEN` unless given. */
  token?: string;
  /** Served beside the console's own. */
  routes?: Route[];
  /** Tells the pages that `routes` holds the drills. */
  demo?: true;
  /** The config's, beside a node. */
  environment?: string;
  log?: Log;
  /** Called when a newer release has migrated the database past this one. */
  onTooOld?(error: Error): void;
}

export interface RunningConsole extends Service {
  url: string;
  /** To be printed: a link, or how else to sign in. */
  signIn: string;
}

/** Serves the API and the pages. It resolves once `/api/health` answers. */
export async function serveConsole(options: ConsoleOptions): Promise<RunningConsole> {
  const { databaseUrl, host, basePath = "", log = createLog("console") } = options;
  const token = (options.token ?? process.env.SIGNALBOX_TOKEN)?.trim() || undefined;
  if (token && token.length < SHORT_TOKEN) {
    log.warn("SIGNALBOX_TOKEN is short enough to be guessed. Use the output of: openssl rand -base64 32");
  }
  const context = await openContext({
    databaseUrl,
    features,
    token,
    basePath,
    log,
    demo: options.demo,
    environment: options.environment,
  });
  // Longer than a proxy's usual 60 s, so that it is never we who close a connection that it is about to use.
  const server = createServer({ keepAliveTimeout: 65_000 });
  const schemaWatch = watchSchema(context.sql, log, options.onTooOld);
  let pages: Service | undefined;

  async function shutDown(): Promise<void> {
    // Streams never end by themselves, and the server waits for every reply.
    void context.changes.stop();
    await close(server);
    await Promise.all([pages?.stop(), schemaWatch.stop(), context.stop()]);
  }

  /** Records the console's address, and says how to sign in. A token that was given stays out of logs. */
  async function announce(url: string): Promise<string> {
    await publishConsoleAddress(context.sql, url);
    if (token) return "with the token in SIGNALBOX_TOKEN";
    // No command reaches the demo's database, so a link is its only way back in.
    const link = await context.access.issueToken(options.demo);
    if (link) return url + consoleUrl(SIGN_IN_PATH, { query: { token: link } });
    return "with your name and password, or with a link from `signalbox users link`";
  }

  try {
    const opened = await openPages(basePath);
    pages = opened;
    server.on(
      "request",
      createRequestListener(
        context,
        [...(await loadRoutes(features)), ...(options.routes ?? [])],
        opened.render,
      ),
    );
    const url = (await listen(server, host, options.port)) + basePath;
    const signIn = await announce(url).catch((error: unknown) => {
      // The console has to come up even so, to say what is wrong.
      if (!unwritableCause(error)) throw error;
      return "not possible until the database takes writes again. Open sessions and bearer tokens still work";
    });
    let stopping: Promise<void> | undefined;
    return {
      url,
      signIn,
      stop: () => (stopping ??= shutDown()),
    };
  } catch (error) {
    await shutDown();
    throw error;
  }
}

/** Lets the requests under way finish, for a short while. */
async function close(server: Server): Promise<void> {
  const idle = setInterval(() => server.closeIdleConnections(), 25);
  const deadline = setTimeout(() => server.closeAllConnections(), SHUTDOWN_GRACE_MS);
  await new Promise((resolve) => server.close(resolve));
  clearInterval(idle);
  clearTimeout(deadline);
}
