import type { IncomingMessage } from "node:http";
import type * as z from "zod";
import type { Queryable, Sql } from "../../db/connection";
import type { Signature, Signed } from "../model/api/signature";
import type { Feature } from "../runtime/feature";
import type { Access } from "./access/access";
import type { Identity } from "./access/identity";
import type { LadderRole } from "./access/model/session";
import type { AuditNote } from "./audit/write-audit";
import type { CallContext } from "./call-context";
import type { ChangeFeed } from "./stream/change-feed";

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Audit {
  /** Writes the action's row. Pass the action's transaction, so that both happen or neither does. */
  (sql: Queryable, note?: AuditNote): Promise<void>;
  /** Says that this call was no action: a dry run, say. */
  skip(): void;
}

/** What only a call that came to a console has. */
export interface HttpCall {
  request: IncomingMessage;
  access: Access;
  changes: ChangeFeed;
  demo?: true;
}

/** What a route's handler is given. All input has passed its schema. */
export interface Call<Params = unknown, Query = unknown, Body = unknown> {
  params: Params;
  query: Query;
  body: Body;
  /** The body as it was sent. */
  bytes: Buffer;
  sql: Sql;
  /** Who is asking; empty on a public route. */
  actor: string;
  who: Identity | undefined;
  audit: Audit;
  context: CallContext;
  /** For a feature that takes parts from others. */
  features: readonly Feature[];
  /** A command has none. */
  http: HttpCall | undefined;
  /** Aborted when the client has gone. */
  signal: AbortSignal;
}

/** For a route that no command calls. */
export function overHttp({ http }: Pick<Call, "http">): HttpCall {
  if (!http) throw new Error("Only a console serves this route.");
  return http;
}

interface RouteBase<Params, Query, Body, Reply, BodySent> {
  /** Under `/api/v1`, with `:name` for a parameter. */
  path: string;
  /** One imperative line, for the OpenAPI document. */
  summary: string;
  /** What else a caller needs to know, in Markdown. A field's meaning is the doc comment above it in its schema. */
  description?: string;
  /** The least role that may call it. `enqueue` admits operators, and tokens that are enqueue-only. */
  role: LadderRole | "enqueue" | "public";
  /**
   * Admits analysts too. Their call's `sql` is limited to their own rows (see `db/scope.ts`), and a path under
   * `/<resource>/:id` of any `ownedRows` is not found unless that row is theirs.
   */
  analysts?: true;
  params?: z.ZodType<Params>;
  /** A route without one takes no query parameters. */
  query?: z.ZodType<Query>;
  /** The schema of a JSON body, or `"bytes"` for a route that reads `bytes` itself. */
  body?: z.ZodType<Body, BodySent> | "bytes";
  /** The media types of a body and of a reply that are not JSON. */
  consumes?: string;
  produces?: string;
  /** In place of the limit of 32 MiB. */
  maxBodyBytes?: number;
  /** For a batch: how many items its list may hold. Each then has the room of a whole body. */
  maxItems?: number;
  /** Types the handler's result; replies are not checked at run time. */
  reply?: z.ZodType<Reply>;
  /** Of a JSON reply; 200 unless given. */
  status?: number;
  /** Other statuses of success that the handler may give the same reply, and what each means. */
  otherStatuses?: Record<number, string>;
  /** Returns the JSON reply, nothing for a 204, or a `Response` for any other content, status or header. */
  handle(call: Call<Params, Query, Body>): Promise<NoInfer<Reply> | Response>;
}

export type Route<
  Params = unknown,
  Query = unknown,
  Body = unknown,
  Reply = unknown,
  BodySent = unknown,
> = RouteBase<Params, Query, Body, Reply, BodySent> &
  (
    | { method: "GET"; audit?: undefined }
    | {
        method: Exclude<Method, "GET">;
        /**
         * The action's name in the audit log, `<kind>.<verb>`. If the handler succeeds without calling
         * `audit`, the row is written after it, with the first path parameter as its target.
         */
        audit: string;
      }
  );

declare module "../runtime/feature" {
  interface FeatureParts {
    /** Served under `/api/v1`. */
    routes: readonly Route[];
  }
}

/** Declares a route. Leave the type of a list of them to be inferred, since callers' types are derived from it. */
export function route<
  const Verb extends Method,
  const Path extends string,
  Params,
  Query = undefined,
  Body = undefined,
  Reply = void,
  BodySent = undefined,
  Consumes extends string | undefined = undefined,
>(
  declaration: Route<Params, Query, Body, Reply, BodySent> & {
    method: Verb;
    path: Path;
    consumes?: Consumes;
  },
): Route & Signed<Signature<`${Verb} ${Path}`, Query, Consumes extends string ? Blob : BodySent, Reply>> {
  return declaration as Route;
}
