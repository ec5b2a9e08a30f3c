import type { Sql } from "../../../db/connection";
import type { Page } from "../../model/api/common";
import type { ApiOf, InputOf, Signature, Signed } from "../../model/api/signature";
import { environmentOf } from "../../model/config/environment";
import type { Feature } from "../../runtime/feature";
import { createLog } from "../../runtime/logger";
import type { Loop } from "../../runtime/loop";
import { ADMIN } from "../../server/access/identity";
import { startBulkRunner } from "../../server/bulk/runner";
import type { CallContext } from "../../server/call-context";
import { callLocally, routeNamed, type LocalInput } from "../../server/call-locally";
import { loadRoutes, type serverRoutes } from "../../server/routes";
import type { DatabaseFlags } from "./flags";
import { createPrinter, type Printer } from "./print";
import { Progress } from "./progress";
import { ACTOR, withDatabase, type Interruption } from "./with-database";

/** A field may also be text as it was typed, which the route's schema refuses with the values that it allows. A `Blob` is sent as it is. */
type AsTyped<Body> = Body extends Blob | undefined
  ? Body
  : { [Key in keyof Body]: Body[Key] | string } | Blob;
type Input<Route> =
  Route extends Signature<infer Name, infer Query, infer Body>
    ? InputOf<Signature<Name, Query, AsTyped<Body>>>
    : never;
type Args<Route> = Record<never, never> extends Input<Route> ? [input?: Input<Route>] : [input: Input<Route>];
type Reply<Route> = Route extends Signature ? Route["reply"] : never;
type Lists<Api> = { [Name in keyof Api]: Reply<Api[Name]> extends Page<unknown> ? Name : never }[keyof Api];

/**
 * Routes, called in this process by their method and path: `POST /jobs/:id/kill`. A command thus needs no console, and
 * has the console's validation, audit and redaction. Whoever can reach the database could do anything there, so it
 * acts as an admin.
 */
interface Caller<Routes extends readonly Signed[], Api = ApiOf<Routes[number]>> {
  call<Name extends keyof Api & string>(name: Name, ...input: Args<Api[Name]>): Promise<Reply<Api[Name]>>;
  /** For a reply's status or its bytes. */
  send<Name extends keyof Api & string>(
    name: Name,
    ...input: Args<Api[Name]>
  ): Promise<{ json(): Promise<Reply<Api[Name]>> } & Omit<Response, "json">>;
  /** Every page of a list, as one. */
  all<Name extends Lists<Api> & string>(name: Name): Promise<Reply<Api[Name]>>;
}

export interface BaseContext extends Interruption, Printer {
  sql: Sql;
  actor: string;
  /** The server's own routes. */
  server: Caller<typeof serverRoutes>;
  /** `--limit` and `--cursor`, for a query. */
  page: { limit?: string; cursor?: string };
  progress: Progress;
  /** Carries bulk actions forward until the command ends, since no console may be running. */
  runBulkActions(): void;
}

export type CommandContext<Routes extends readonly Signed[]> = BaseContext & Caller<Routes>;

/** Returns a caller of any list of routes. The compiler alone tells them apart. */
async function openCaller(
  context: CallContext,
  signal: AbortSignal,
): Promise<<Routes extends readonly Signed[]>() => Caller<Routes>> {
  const routes = await loadRoutes(context.features);

  async function send(name: string, input: LocalInput = {}): Promise<Response> {
    const route = routeNamed(routes, name);
    if (!route) throw new Error(`There is no route ${name}`);
    return callLocally(context, route, input, { who: { ...ADMIN, actor: ACTOR }, signal });
  }

  async function call(name: string, input?: LocalInput): ReturnType<Response["json"]> {
    const response = await send(name, input);
    return response.status === 204 ? undefined : response.json();
  }

  async function all(name: string, cursor?: string): ReturnType<typeof call> {
    const { items, nextCursor }: Page<unknown> = await call(name, { query: { cursor } });
    return {
      items: nextCursor ? [...items, ...(await all(name, nextCursor)).items] : items,
      nextCursor: null,
    };
  }

  return <Routes extends readonly Signed[]>() => ({ call, send, all }) as Caller<Routes>;
}

export function withApi<Routes extends readonly Signed[]>(
  features: readonly Feature[],
  flags: DatabaseFlags & { json?: boolean } & BaseContext["page"],
  work: (context: CommandContext<Routes>) => Promise<void>,
): Promise<void> {
  return withDatabase(flags, async (sql, interruption) => {
    const [log, progress, env] = [createLog("command"), new Progress(), process.env];
    let runner: Loop | undefined;
    const runBulkActions = (): void => (runner ??= startBulkRunner({ sql, log, features })).wake();
    const context: CallContext = {
      sql,
      log,
      features,
      env,
      environment: environmentOf(env),
      wakeBulkRunner: runBulkActions,
      service() {
        throw new Error("Only a console serves this route.");
      },
      onProgress: progress.show,
    };
    const caller = await openCaller(context, interruption.signal);
    await work({
      ...caller<Routes>(),
      ...interruption,
      ...createPrinter(flags),
      sql,
      actor: ACTOR,
      server: caller(),
      page: { limit: flags.limit, cursor: flags.cursor },
      progress,
      runBulkActions,
    }).finally(() => {
      progress.clear();
      return runner?.stop();
    });
  });
}
