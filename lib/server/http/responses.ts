import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { driverError, errorCode, isUnreachable, unwritableError } from "../../../db/faults";
import type { ErrorReply } from "../../model/api/common";
import { isSignalboxError, type ErrorDetails } from "../../model/errors";
import type { Log } from "../../runtime/logger";
import { ThrottledError } from "../access/throttle";

const DISCARD_BODY_MS = 10_000;

export function errorResponse(
  status: number,
  code: string,
  message: string,
  headers?: HeadersInit,
  details?: ErrorDetails,
): Response {
  return Response.json({ error: { code, message, ...details } } satisfies ErrorReply, { status, headers });
}

export function withCookies(response: Response, cookies: readonly string[]): Response {
  for (const cookie of cookies) response.headers.append("set-cookie", cookie);
  return response;
}

/** An unexpected fault goes to the log in full, and to the client as one sentence. */
export function faultResponse(error: unknown, what: string, log: Log): Response {
  if (error instanceof ThrottledError) {
    return errorResponse(error.status, error.code, error.message, {
      "retry-after": `${error.retryAfterSeconds}`,
    });
  }
  if (isSignalboxError(error)) {
    const headers = error.code === "unauthorized" ? { "www-authenticate": "Bearer" } : undefined;
    return errorResponse(error.status, error.code, error.message, headers, error.details);
  }
  const cause = driverError(error);
  if (errorCode(error) === "57014" || (cause instanceof Error && errorCode(cause.cause) === "57014")) {
    return errorResponse(504, "timeout", "The database took too long. Narrow the filter, or try again.");
  }
  const unwritable = unwritableError(error);
  if (unwritable) return errorResponse(503, "unavailable", unwritable.message, { "retry-after": "5" });
  if (isUnreachable(error)) {
    const message = "The database cannot be reached. The console will carry on when it is back.";
    return errorResponse(503, "unavailable", message, { "retry-after": "1" });
  }
  log.error(`${what} failed: ${cause instanceof Error ? cause.stack : String(cause)}`);
  return errorResponse(500, "internal", "The console met an unexpected fault. Its log has the details.");
}

export async function send(request: IncomingMessage, out: ServerResponse, response: Response): Promise<void> {
  out.statusCode = response.status;
  out.setHeader("cache-control", "no-store");
  response.headers.forEach((value, name) => out.setHeader(name, value));
  out.setHeader("set-cookie", response.headers.getSetCookie());
  if (!request.complete) discardBody(request);

  if (!response.body || request.method === "HEAD") {
    await response.body?.cancel();
    return void out.end();
  }
  if (response.headers.get("content-type")?.startsWith("application/json")) {
    return void out.end(Buffer.from(await response.arrayBuffer()));
  }
  // The client leaving is how a stream usually ends.
  await pipeline(Readable.fromWeb(response.body as ReadableStream), out).catch(() => out.destroy());
}

/** Closing at once would reset a client that is still sending, and it would never read the refusal. */
function discardBody(request: IncomingMessage): void {
  const timer = setTimeout(() => request.socket.destroy(), DISCARD_BODY_MS).unref();
  request.once("close", () => clearTimeout(timer)).resume();
}
