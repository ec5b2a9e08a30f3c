import type { Api } from "@/lib/api";
import type { ErrorReply } from "@/lib/model/api/common";
import type { InputOf } from "@/lib/model/api/signature";
import { API_PREFIX, type UrlParts } from "@/lib/model/api/url";
import { jsonBody } from "@/lib/model/text/typed-input";
import { SIGN_IN_PATH } from "@/lib/server/access/model/session";
import { MAX_AGE_HEADER } from "@/lib/server/stream/model";
import { parseJson } from "./parse-json";
import { url } from "./url";

/** The API's own refusal, or with the code `unreachable`, no answer from the API at all. */
export class ApiError extends Error {
  override name = "ApiError";

  constructor(
    readonly code: string,
    message: string,
    /** The whole of the reply's `error`, for a route that says more. */
    readonly details: Record<string, unknown> = {},
  ) {
    super(message);
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

type Method = "GET" | "POST" | "PATCH" | "DELETE";
type PathIn<Name, Verb extends Method> = Name extends `${Verb} ${infer Path}` ? Path : never;

/** The paths under `/api/v1` that take a method. */
export type PathOf<Verb extends Method> = PathIn<keyof Api, Verb>;
export type RouteAt<Verb extends Method, Path extends string> = Api[`${Verb} ${Path}` & keyof Api];

export type QueryAt<Path extends PathOf<"GET">> = NonNullable<InputOf<RouteAt<"GET", Path>>["query"]>;
export type BodyAt<Verb extends Method, Path extends PathOf<Verb>> = RouteAt<Verb, Path>["body"];

/** A last argument, which may be left out if it needs no field. */
export type Last<Parts> = Record<never, never> extends Parts ? [parts?: Parts] : [parts: Parts];

interface RequestOptions {
  /** Fields of the body that are JSON text already, for numbers that JavaScript would round. */
  jsonFields?: Record<string, string>;
  /** Another browser's read will do, if it began after this page's last action. */
  shared?: boolean;
  /** For a long action that the operator may stop. */
  signal?: AbortSignal;
}

export type RequestParts = Omit<UrlParts, "basePath"> & RequestOptions & { body?: object };

const READ_TIMEOUT_MS = 15_000;

// Refetches fail from the moment of a sign-out, and must not send the next user back to this page.
let signingOut = false;

// An action may have come just before this page was loaded, and may have gone to another console process.
let actedAt = 0;

/** Unchecked: call it through `api` or `useLive`. */
export async function request<T>(
  method: Method,
  path: string,
  { body, jsonFields = {}, shared, signal, ...parts }: RequestParts = {},
): Promise<T> {
  const file = body instanceof Blob ? body : undefined;
  const text = file || body === undefined ? undefined : jsonBody({ ...body }, jsonFields);
  let response: Response;
  let reply: unknown;
  try {
    response = await fetch(url(API_PREFIX + path, parts), {
      method,
      body: file ?? text,
      headers: {
        ...(text !== undefined && { "content-type": "application/json" }),
        ...(shared && { [MAX_AGE_HEADER]: String(Math.floor(performance.now() - actedAt)) }),
      },
      cache: "no-store",
      signal: method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : signal,
    });
    const replyText = await response.text();
    reply = replyText ? parseJson(replyText) : undefined;
  } catch {
    const doubt = method === "GET" ? "" : " The action may or may not have been carried out.";
    throw new ApiError("unreachable", `The console's server did not answer.${doubt}`);
  } finally {
    if (method !== "GET") actedAt = performance.now();
  }
  if (response.ok) return reply as T;
  if (response.status === 401 && !signingOut && location.pathname !== url(SIGN_IN_PATH)) {
    location.assign(url(SIGN_IN_PATH, { query: { next: location.pathname + location.search } }));
  }
  const error = (reply as Partial<ErrorReply> | undefined)?.error;
  throw new ApiError(
    error?.code ?? "unreachable",
    error?.message ?? `The server answered ${response.status}.`,
    error,
  );
}

function caller<Verb extends Method>(method: Verb) {
  return <Path extends PathOf<Verb>>(
    path: Path,
    ...[parts]: Last<InputOf<RouteAt<Verb, Path>> & RequestOptions>
  ): Promise<RouteAt<Verb, Path>["reply"]> => request(method, path, parts as RequestParts);
}

/** `api.post("/jobs/:id/rerun", { params: { id } })`. The route's schemas give the types of its input and reply. */
export const api = {
  get: caller("GET"),
  post: caller("POST"),
  patch: caller("PATCH"),
  delete: caller("DELETE"),
};

export async function signOut(): Promise<void> {
  signingOut = true;
  try {
    await api.delete("/session");
  } catch (error) {
    signingOut = false;
    throw error;
  }
  location.assign(url(SIGN_IN_PATH));
}
