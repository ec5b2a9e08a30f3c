import type { QueryValue } from "./url";

/** What a caller needs to know of a route. `Name` is its method and path: `POST /jobs/:id/kill`. */
export interface Signature<Name extends string = string, Query = unknown, Body = unknown, Reply = unknown> {
  name: Name;
  query: Query;
  body: Body;
  reply: Reply;
}

/** Only the compiler sees a route's signature. */
export interface Signed<Of extends Signature = Signature> {
  signature?: Of;
}

/** The signatures of a union of routes, by name. */
export type ApiOf<Routes extends Signed> = {
  [Each in NonNullable<Routes["signature"]> as Each["name"]]: Each;
};

type ParamsIn<Path> = Path extends `${string}/:${infer Rest}`
  ? Rest extends `${infer Param}/${infer Tail}`
    ? Param | ParamsIn<`/${Tail}`>
    : Rest
  : never;

type ParamsInput<Name> = [ParamsIn<Name>] extends [never]
  ? { params?: undefined }
  : { params: Record<ParamsIn<Name>, string> };

type QueryInput<Query> = {
  query?: [Query] extends [undefined] ? undefined : { [Key in keyof Query]?: QueryValue };
};

/** No body is read as `{}`, so one whose fields are all optional may be left out. */
type BodyInput<Body> = [Body] extends [undefined]
  ? { body?: undefined }
  : Record<never, never> extends Body
    ? { body?: Body }
    : { body: Body };

/** What a call of the route is given. */
export type InputOf<Route extends Signature> = ParamsInput<Route["name"]> &
  QueryInput<Route["query"]> &
  BodyInput<Route["body"]>;
