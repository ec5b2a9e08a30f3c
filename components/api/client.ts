import type { ErrorReply } from "@/lib/model/api/common";
import { API_PREFIX, type UrlParts } from "@/lib/model/api/url";
import { SIGN_IN_PATH } from "@/lib/server/access/model/session";
import { MAX_AGE_HEADER } from "@/lib/server/stream/model";
import { parseJson } from "./parse-json";
import { url } from "./url";

/** The API's own refusal, or with the code `unreachable`, no answer from the API at all. */
export class ApiError extends Error {
  override name = "ApiError";
  readonly code: string;
  /** The whole of the reply's `error`, for a route that says more. */
  readonly details: Record<string, unknown>;

  constructor(code: string, message: string, details: Record<string, unknown> = {}) {
    super(message);
    this.code = code;
    this.details = details;
  }
}

export function hasCode(error: unknown, code: string): boolean {
  return error instanceof ApiError && error.code === code;
}

export interface RequestParts extends Omit<UrlParts, "basePath"> {
  body?: unknown;
  /** A body that is JSON text already, for numbers that JavaScript would round. */
  json?: string;
  /** A body that is sent byte for byte. */
  file?: Blob;
  /** Another browser's read will do, if it began after this page's last action. */
  shared?: boolean;
}

const READ_TIMEOUT_MS = 15_000;

// Refetches fail from the moment of a sign-out, and must not send the next user back to this page.
let signingOut = false;

// An action may have come just before this page was loaded, and may have gone to another console process.
let actedAt = 0;

async function request<T>(
  method: string,
  path: string,
  { body, json, file, shared, ...parts }: RequestParts = {},
): Promise<T> {
  const text = json ?? (body === undefined ? undefined : JSON.stringify(body));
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
      signal: method === "GET" ? AbortSignal.timeout(READ_TIMEOUT_MS) : undefined,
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

/** `api.post<JobId>("/jobs/:id/rerun", { params: { id } })`. Paths are under `/api/v1`. */
export const api = {
  get: <T>(path: string, parts?: RequestParts): Promise<T> => request("GET", path, parts),
  post: <T>(path: string, parts?: RequestParts): Promise<T> => request("POST", path, parts),
  patch: <T>(path: string, parts?: RequestParts): Promise<T> => request("PATCH", path, parts),
  delete: <T>(path: string, parts?: RequestParts): Promise<T> => request("DELETE", path, parts),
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
