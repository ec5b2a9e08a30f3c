import type { InputOf } from "../../model/api/signature";
import type { offered } from "./signatures";

type Api = { [Each in typeof offered as Each["name"]]: Each };

/** A route's method and path, such as `POST /jobs/:id/kill`. */
export type OperatorRoute = keyof Api;

/** What a route takes: `params` for its path, a `query` and a `body`. */
export type OperatorInput<Name extends OperatorRoute> = InputOf<Api[Name]>;

/** What a route returns: the JSON that it gives over HTTP. */
export type OperatorReply<Name extends OperatorRoute> = Api[Name]["reply"];

export interface OperatorOptions {
  /** Who is acting, for the audit log: the name or address of your application's user. */
  actor: string;
  /** `operator` by default. A `viewer` changes nothing, and is shown what a viewer of the console is. */
  role?: "operator" | "viewer";
}

export interface Operator {
  /** Calls a route of the API with no console. It throws a `SignalboxError` where HTTP would refuse. */
  call<Name extends OperatorRoute>(
    name: Name,
    ...input: Record<never, never> extends OperatorInput<Name>
      ? [input?: OperatorInput<Name>]
      : [input: OperatorInput<Name>]
  ): Promise<OperatorReply<Name>>;
}
