import type { IncomingMessage, ServerResponse } from "node:http";
import { Readable } from "node:stream";
import { pipeline } from "node:stream/promises";
import type { ReadableStream } from "node:stream/web";
import { driverError, errorCode, isUnreachable, unwritableError } from "../../../db/faults";
import type { ErrorReply } from "../../model/api/common";
import { isSignalboxError, SignalboxError } from "../../model/errors";
import type { Log } from "../../runtime/logger";
import { ThrottledError } from "../access/throttle";

const DISCARD_BODY_MS = 10_000;

export function errorResponse(status: number, error: ErrorReply["error"], headers?: HeadersInit): Response {
  return Response.json({ error }, { status, headers });
}

export function methodNotAllowed(allow: string, message: string): Response {
  return errorResponse(405, { code: "method_not_allowed", message }, { allow });
}

export function withCookies(response: Response, cookies: readonly string[]): Response {
  for (const cookie of cookies) response.headers.append("set-cookie", cookie);
  return response;
}

function refusal({ status, code, message, details }: SignalboxError, retryAfterSeconds?: number): Response {
  const response = errorResponse(status, { code, message, ...details });
  if (code === "unauthorized") response.headers.set("www-authenticate", "Bearer");
  if (retryAfterSeconds !== undefined) response.headers.set("retry-after", `${retryAfterSeconds}`);
  return response;
}

/** An unexpected fault goes to the log in full, and to the client as one sentence. */
export function faultResponse(error: unknown, what: string, log: Log): Response {
  if (isSignalboxError(error))
    return refusal(error, error instanceof ThrottledError ? error.seconds : undefined);
  const cause = driverError(error);
  if (errorCode(error) === "57014" || (cause instanceof Error && errorCode(cause.cause) === "57014"))
    return refusal(
      new SignalboxError("timeout", "The database took too long. Narrow the filter, or try again."),
    );
  const unwritable = unwritableError(error);
  if (unwritable) return refusal(unwritable, 5);
  if (isUnreachable(error)) {
    const message = "The database cannot be reached. The console will carry on when it is back.";
    return refusal(new SignalboxError("unavailable", message), 1);
  }
  log.error(`${what} failed: ${cause instanceof Error ? cause.stack : String(cause)}`);
  const message = "The console met an unexpected fault. Its log has the details.";
  return errorResponse(500, { code: "internal", message });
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
  const isFile = response.headers.has("content-disposition");
  if (!isFile && response.headers.get("content-type")?.startsWith("application/json")) {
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
