import { PermanentError, RetryAfterError } from "../model/errors";

export interface Fault {
  /** A short word to group faults by: `http-503`, `smtp-550`, `timeout`. */
  cause: string;
  /** Trying again will not help until someone changes something. */
  permanent?: boolean;
  /** How long the destination asked to be left alone. */
  retryAfterMs?: number;
}

export type DeliveryError = Error & { code: string };

// The trigger that ends a delivery knows its errors by this name, and takes `code` as the cause.
const NAME = "DeliveryError";
const MAX_MESSAGE_LENGTH = 2000;

/** An error that steers its job's retries. A receiver's words are in the message, so it is cleaned. */
export function deliveryError(text: string, { cause, permanent, retryAfterMs }: Fault): DeliveryError {
  const message = text.slice(0, MAX_MESSAGE_LENGTH).replace(/[\s\p{Cc}\p{Surrogate}]+/gu, " ");
  const error = permanent
    ? new PermanentError(message)
    : retryAfterMs === undefined
      ? new Error(message)
      : new RetryAfterError(message, retryAfterMs);
  return Object.assign(error, { name: NAME, code: cause });
}

export function notConfigured(key: string): DeliveryError {
  return deliveryError(`The config has no ${key}`, { cause: "not-configured", permanent: true });
}

export function isDeliveryError(error: unknown): error is DeliveryError {
  return error instanceof Error && error.name === NAME;
}

/** The cause for a 3xx. The receiver may have kept the message, so nothing but a person sends it again. */
export const REDIRECT = "redirect";

export function isRedirect(error: unknown): boolean {
  return isDeliveryError(error) && error.code === REDIRECT;
}

const NETWORK_CAUSES: [RegExp, string][] = [
  [/^ECONNREFUSED$/, "connection-refused"],
  [/^(ENOTFOUND|EAI_\w+|EDNS)$/, "dns"],
  [/^ETIMEDOUT$/, "timeout"],
  [/^E(HOST|NET)UNREACH$/, "unreachable"],
  [/CERT|TLS|SSL|^EPROTO$|^UNABLE_TO_/, "tls"],
];

/** The cause for a system error's code. All of these may pass. */
export function networkCause(code: string | undefined): string {
  return NETWORK_CAUSES.find(([pattern]) => pattern.test(code ?? ""))?.[1] ?? "connection-lost";
}
