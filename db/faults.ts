import { SignalboxError } from "../lib/model/errors";
import { UNWRITABLE } from "../lib/model/unwritable";

/** The driver's error, from under the wrapper that Drizzle puts around it. */
export function driverError(error: unknown): unknown {
  return error instanceof Error && "query" in error && "params" in error && error.cause ? error.cause : error;
}

/** A SQLSTATE, or the driver's or the system's code. */
export function errorCode(error: unknown): string | undefined {
  const cause = driverError(error);
  return cause instanceof Error && "code" in cause && typeof cause.code === "string" ? cause.code : undefined;
}

const UNREACHABLE =
  /^(08...|57P0[123]|53300|CONNECT(ION)?_\w+|QUERY_TIMEOUT|E(CONN\w+|PIPE|TIMEDOUT|NOTFOUND|AI_AGAIN|HOSTUNREACH|NETUNREACH))$/;

/** Whether the database is down, full or out of reach, rather than refusing the statement. */
export function isUnreachable(error: unknown): boolean {
  const cause = driverError(error);
  // A unix socket that has gone is ENOENT, as any missing file is.
  const noSocket = cause instanceof Error && "syscall" in cause && cause.syscall === "connect";
  return noSocket || UNREACHABLE.test(errorCode(error) ?? "");
}

/** Whether a connection that was open has broken, which the server may not have noticed. */
export function isCutOff(error: unknown): boolean {
  return /^(CONNECTION_CLOSED|ECONNRESET|EPIPE|ETIMEDOUT)$/.test(errorCode(error) ?? "");
}

/** Why the database refused a write that it would otherwise take, if that is what the error is. */
export function unwritableCause(error: unknown): "disk-full" | "read-only" | undefined {
  const code = errorCode(error);
  return code === "53100" ? "disk-full" : code === "25006" ? "read-only" : undefined;
}

/** Whether a write failed through no fault of its own, and is worth keeping until the database takes it. */
export function isOutage(error: unknown): boolean {
  return isUnreachable(error) || unwritableCause(error) !== undefined;
}

/** For a caller whose write met a full disk or a read-only server. */
export function unwritableError(error: unknown): SignalboxError | undefined {
  const cause = unwritableCause(error);
  return cause && new SignalboxError("unavailable", UNWRITABLE[cause], { cause: driverError(error) });
}
