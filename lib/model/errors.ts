const STATUS_BY_CODE = {
  invalid: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  killed: 409,
  too_large: 413,
  rejected: 422,
  throttled: 429,
  unavailable: 503,
  timeout: 504,
  unknown: 504,
} as const;
export type ErrorCode = keyof typeof STATUS_BY_CODE;

// Errors are told apart by a registered symbol, not by `instanceof`: the console's bundle, a worker and the
// user's application can each hold a copy of these classes.
const KIND = Symbol.for("signalbox.error");

function kindOf(error: unknown): unknown {
  return typeof error === "object" && error !== null && KIND in error ? error[KIND] : undefined;
}

/** What the API's reply holds beside the code and the message. */
export interface ErrorDetails {
  /** The present value of each field that an edit expected to be otherwise. */
  current?: Record<string, unknown>;
  /** The same request would be carried out with `force`. */
  forceable?: boolean;
}

/** An expected fault. Its message names the cause, and is shown to people without a stack. */
export class SignalboxError extends Error {
  override name = "SignalboxError";
  readonly code: ErrorCode;
  declare readonly details?: ErrorDetails;

  constructor(code: ErrorCode, message: string, options?: ErrorOptions & { details?: ErrorDetails }) {
    super(message, options);
    this.code = code;
    if (options?.details) this.details = options.details;
  }

  get [KIND](): string {
    return "signalbox";
  }

  get status(): number {
    return STATUS_BY_CODE[this.code];
  }
}

export function isSignalboxError(error: unknown): error is SignalboxError {
  return kindOf(error) === "signalbox";
}

/** Thrown by a handler, it fails the job at once, whatever retries remain. */
export class PermanentError extends Error {
  override name = "PermanentError";

  get [KIND](): string {
    return "permanent";
  }
}

export function isPermanentError(error: unknown): boolean {
  return kindOf(error) === "permanent" || (error instanceof Error && error.name === "PermanentError");
}

/** Thrown by a handler, it spends a retry as any error does, and sets the wait in place of the backoff. */
export class RetryAfterError extends Error {
  override name = "RetryAfterError";
  readonly delayMs: number;

  constructor(message: string, delayMs: number, options?: ErrorOptions) {
    super(message, options);
    this.delayMs = delayMs;
  }

  get [KIND](): string {
    return "retry-after";
  }
}

export function isRetryAfterError(error: unknown): error is RetryAfterError {
  return kindOf(error) === "retry-after";
}

const LONGEST_RETRY_AFTER_MS = 30 * 86_400_000;

/** The wait that an error asks for, if it does. */
export function retryAfterMs(error: unknown): number | undefined {
  return isRetryAfterError(error) && error.delayMs >= 0
    ? Math.min(error.delayMs, LONGEST_RETRY_AFTER_MS)
    : undefined;
}

export function messageOf(error: unknown): string {
  // A refused connection to a name with several addresses is an AggregateError with no message of its own.
  if (error instanceof AggregateError && !error.message) return messageOf(error.errors[0]);
  // Drizzle's message is the statement with its parameters, which may hold secrets and does not say what went wrong.
  if (error instanceof Error && "query" in error && "params" in error && error.cause)
    return messageOf(error.cause);
  return error instanceof Error ? error.message : String(error);
}
