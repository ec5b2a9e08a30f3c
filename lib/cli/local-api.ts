import { IncomingMessage } from "node:http";
import { Socket } from "node:net";
import type { Sql } from "../../db/connection";
import { features } from "../features";
import type { Page } from "../model/api/common";
import { consoleUrl, type UrlParts } from "../model/api/url";
import { environmentOf } from "../model/config-environment";
import { createLog } from "../runtime/logger";
import type { Loop } from "../runtime/loop";
import { ADMIN } from "../server/access/identity";
import { startBulkRunner } from "../server/bulk/runner";
import type { ConsoleContext } from "../server/context";
import { runRoute } from "../server/http/call-route";
import type { Method } from "../server/route";
import { loadRoutes } from "../server/routes";
import type { DatabaseFlags } from "./flags";
import { createProgress, type Progress } from "./progress";
import { ACTOR, withDatabase, type Interruption } from "./with-database";

export type ApiFlags = DatabaseFlags & { json?: boolean };
export type PageFlags = ApiFlags & { limit?: string; cursor?: string };

/** A method and a path as the route declares it: `POST /jobs/:id/kill`. */
type RouteName = `${Method} /${string}`;
type Input = Pick<UrlParts, "params" | "query"> & { body?: object };

/**
 * The API's routes, called in this process. A command thus needs no console, and has the console's validation, audit
 * and redaction. Whoever can reach the database could do anything there, so it acts as an admin.
 */
export interface LocalApi extends Interruption {
  sql: Sql;
  progress: Progress;
  send(route: RouteName, input?: Input): Promise<Response>;
  call<Reply>(route: RouteName, input?: Input): Promise<Reply>;
  /** Every page of a list. */
  all<Item>(route: RouteName): Promise<Item[]>;
  /** Carries bulk actions forward until the command ends, since no console may be running. */
  runBulkActions(): void;
}

function requestWith(method: string, body: object | undefined): IncomingMessage {
  const request = Object.assign(new IncomingMessage(new Socket()), { method, complete: true });
  if (body) request.push(Buffer.isBuffer(body) ? body : JSON.stringify(body));
  request.push(null);
  return request;
}

export function withApi(flags: DatabaseFlags, work: (api: LocalApi) => Promise<void>): Promise<void> {
  return withDatabase(flags, async (sql, interruption) => {
    const [log, progress] = [createLog("command"), createProgress()];
    const routes = await loadRoutes(features);
    let runner: Loop | undefined;
    const runBulkActions = (): void => (runner ??= startBulkRunner(sql, log)).wake();
    const bulkRunner = { wake: runBulkActions, stop: async (): Promise<void> => runner?.stop() };
    // The routes that commands call use none of a console's other services.
    const environment = environmentOf(process.env);
    const context = { sql, log, environment, bulkRunner, onProgress: progress.show } as ConsoleContext;

    const send: LocalApi["send"] = (name, { params = {}, query, body } = {}) => {
      const route = routes.find(({ method, path }) => `${method} ${path}` === name);
      if (!route) throw new Error(`There is no route ${name}`);
      const encoded = Object.entries(params).map(([key, value]) => [key, encodeURIComponent(value)] as const);
      const asked = {
        request: requestWith(route.method, body),
        path: consoleUrl(route.path, { params }),
        search: consoleUrl("", { query }),
        signal: interruption.signal,
      };
      const match = { route, params: Object.fromEntries(encoded) };
      return runRoute(context, match, asked, { ...ADMIN, actor: ACTOR });
    };

    async function call<Reply>(name: RouteName, input?: Input): Promise<Reply> {
      const response = await send(name, input);
      return (response.status === 204 ? undefined : await response.json()) as Reply;
    }

    async function all<Item>(name: RouteName, cursor?: string): Promise<Item[]> {
      const { items, nextCursor } = await call<Page<Item>>(name, { query: { cursor } });
      return nextCursor ? [...items, ...(await all<Item>(name, nextCursor))] : items;
    }

    await work({ sql, progress, send, call, all, runBulkActions, ...interruption }).finally(() => {
      progress.clear();
      return bulkRunner.stop();
    });
  });
}
