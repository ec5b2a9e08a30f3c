import http from "node:http";
import { withoutUrlParts } from "../../model/masking/mask-url";
import { deliveryError, REDIRECT } from "../delivery-error";
import type { Body } from "../model/declaration";
import {
  excerptOf,
  exchange,
  retryAfterMs,
  type Answer,
  type ExchangeSettings,
  type Request,
} from "./exchange";
import { webhookHeaders } from "./webhook-signature";

export interface Webhook {
  url: string;
  secret: string | null;
  /** The same for every try at one message, so that the receiver can drop a repeat. */
  id: string;
  contentType: string;
  body: Body;
  headers?: Record<string, string>;
  /** POST unless given. */
  method?: "GET";
}

/** The path of a URL may be a secret, and a redirect often repeats it. So only the origin is told. */
function redirection(answer: string, location: string | undefined, from: string): Error {
  const origin = location && URL.canParse(location, from) ? new URL(location, from).origin : undefined;
  const where = origin ? `, to ${origin}/…` : "";
  return deliveryError(
    `${answer}${where}. It may have kept what was sent, so this is not retried. Redirects are not followed`,
    { cause: REDIRECT, permanent: true },
  );
}

/** The error for an answer that is no 2xx. */
export async function refusal({ status, reply }: Answer, url: string): Promise<Error> {
  const answer = `The receiver answered ${status} ${http.STATUS_CODES[status] ?? ""}`.trim();
  if (!reply || (status >= 300 && status < 400)) return redirection(answer, reply?.headers.location, url);
  if (status === 407) return deliveryError("The proxy answered 407: it wants a login", { cause: "proxy" });
  const excerpt = withoutUrlParts(await excerptOf(reply), url);
  return deliveryError(excerpt ? `${answer}: ${excerpt}` : answer, {
    cause: `http-${status}`,
    permanent: status >= 400 && status < 500 && status !== 408 && status !== 429,
    retryAfterMs: retryAfterMs(reply.headers["retry-after"]),
  });
}

/** With the headers of Standard Webhooks. */
export function signedRequest<Result>(webhook: Webhook, read: Request<Result>["read"]): Request<Result> {
  const { url, id, secret, body, method = "POST" } = webhook;
  const headers: Request<Result>["headers"] = async (pieces) => ({
    ...webhook.headers,
    ...(await webhookHeaders(id, pieces, secret)),
    "content-type": webhook.contentType,
  });
  return { url, method, body, headers, read };
}

/** Resolves once the receiver has answered 2xx, whatever becomes of the rest of its reply. Anything else is a delivery error. */
export async function sendWebhook(
  webhook: Webhook,
  settings: ExchangeSettings,
  signal?: AbortSignal,
): Promise<void> {
  const request = signedRequest(webhook, async (answer) =>
    answer.status >= 200 && answer.status < 300 ? undefined : refusal(answer, webhook.url),
  );
  const fault = await exchange(request, settings, signal);
  if (fault) throw fault;
}
