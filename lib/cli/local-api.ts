import type { Sql } from "../../db/connection";
import { features } from "../features";
import type { Page } from "../model/api/common";
import { consoleUrl, type UrlParts } from "../model/api/url";
import { environmentOf } from "../model/config-environment";
import { createLog } from "../runtime/logger";
import type { Loop } from "../runtime/loop";
import { ADMIN } from "../server/access/identity";
import { startBulkRunner } from "../server/bulk/runner";
import type { CallContext } from "../server/call-context";
import { tooLarge } from "../server/http/read-input";
import type { Method } from "../server/route";
import { loadRoutes } from "../server/routes";
import { runRoute } from "../server/run-route";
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

export function withApi(flags: DatabaseFlags, work: (api: LocalApi) => Promise<void>): Promise<void> {
  return withDatabase(flags, async (sql, interruption) => {
    const [log, progress] = [createLog("command"), createProgress()];
    const routes = await loadRoutes(features);
    let runner: Loop | undefined;
    const runBulkActions = (): void => (runner ??= startBulkRunner(sql, log)).wake();
    const context: CallContext = {
      sql,
      log,
      features,
      env: process.env,
      environment: environmentOf(process.env),
      wakeBulkRunner: runBulkActions,
      service() {
        throw new Error("Only a console serves this route.");
      },
      onProgress: progress.show,
    };

    const send: LocalApi["send"] = (name, { params = {}, query, body } = {}) => {
      const route = routes.find(({ method, path }) => `${method} ${path}` === name);
      if (!route) throw new Error(`There is no route ${name}`);
      const bytes = Buffer.isBuffer(body) ? body : Buffer.from(JSON.stringify(body) ?? "");
      return runRoute(context, route, {
        params,
        search: consoleUrl("", { query }),
        readBody: (limit) =>
          bytes.length > limit ? Promise.reject(tooLarge(limit)) : Promise.resolve(bytes),
        who: { ...ADMIN, actor: ACTOR },
        signal: interruption.signal,
        http: undefined,
      });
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
      return runner?.stop();
    });
  });
}
