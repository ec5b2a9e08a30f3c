import { lookup } from "node:dns";
import http, { type IncomingMessage } from "node:http";
import https from "node:https";
import { isIP, type LookupFunction } from "node:net";
import type { WebhookSettings } from "../model/config-deliveries";
import { formatDuration } from "../model/duration";
import { messageOf } from "../model/errors";
import { isAllowedAddress } from "./allowed-address";
import { deliveryError, isDeliveryError, networkCause } from "./delivery-error";
import { webhookHeaders } from "./webhook-signature";

export interface Webhook {
  url: string;
  secret: string | null;
  /** The same for every try at one message, so that the receiver can drop a repeat. */
  id: string;
  contentType: string;
  body: Buffer;
  headers?: Record<string, string>;
  /** POST unless given. */
  method?: "GET";
}

const REPLY_EXCERPT_BYTES = 500;
const RETRY_AFTER_RANGE_MS = [1000, 24 * 3_600_000] as const;

function notAllowed(host: string, address: string): Error {
  const what = host === address ? address : `${host} is ${address}, which`;
  return deliveryError(
    `${what} is not a public address. To allow it, add it to deliveries.webhook.allowHosts`,
    {
      cause: "host-not-allowed",
      permanent: true,
    },
  );
}

/** The socket connects to what this gives it, so a name cannot change its address after the check. */
function guardedLookup(allowHosts: readonly string[]): LookupFunction {
  return (host, options, done) =>
    lookup(host, { ...options, all: true }, (error, found) => {
      if (error) return done(error, []);
      const allowed = found.filter(({ address }) => isAllowedAddress(host, address, allowHosts));
      if (!allowed[0]) return done(notAllowed(host, found[0]?.address ?? host), []);
      return options.all ? done(null, allowed) : done(null, allowed[0].address, allowed[0].family);
    });
}

function post(
  webhook: Webhook,
  allowHosts: readonly string[],
  signal: AbortSignal,
): Promise<IncomingMessage> {
  const url = new URL(webhook.url);
  const host = url.hostname.replace(/[[\]]/g, "");
  // Node looks up names only.
  if (isIP(host) && !isAllowedAddress(host, host, allowHosts)) throw notAllowed(host, host);
  const headers = {
    ...webhook.headers,
    ...webhookHeaders(webhook.id, webhook.body, webhook.secret),
    "content-type": webhook.contentType,
    "content-length": webhook.body.length,
    "user-agent": "Signalbox",
  };
  return new Promise((resolve, reject) => {
    // No shared agent: it could hand over a socket that other code had opened, unchecked.
    (url.protocol === "https:" ? https : http)
      .request(
        url,
        {
          method: webhook.method ?? "POST",
          headers,
          signal,
          agent: false,
          lookup: guardedLookup(allowHosts),
        },
        resolve,
      )
      .on("error", reject)
      .end(webhook.body);
  });
}

async function excerptOf(reply: IncomingMessage): Promise<string> {
  let start = Buffer.alloc(0);
  try {
    for await (const chunk of reply) {
      start = Buffer.concat([start, chunk as Buffer]);
      if (start.length >= REPLY_EXCERPT_BYTES) break;
    }
  } catch {
    // The status has said what matters.
  }
  return start.subarray(0, REPLY_EXCERPT_BYTES).toString().trim();
}

/** `Retry-After` is seconds or a date. */
function retryAfterMs(header: string | undefined): number | undefined {
  const ms = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  const [least, most] = RETRY_AFTER_RANGE_MS;
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, least), most);
}

async function refusal(reply: IncomingMessage, status: number): Promise<Error> {
  const answer = `The receiver answered ${status} ${http.STATUS_CODES[status] ?? ""}`.trim();
  if (status >= 300 && status < 400) {
    const message = `${answer}, to ${reply.headers.location ?? "no address"}. Redirects are not followed`;
    return deliveryError(message, { cause: "redirect" });
  }
  const excerpt = await excerptOf(reply);
  return deliveryError(excerpt ? `${answer}: ${excerpt}` : answer, {
    cause: `http-${status}`,
    permanent: status >= 400 && status < 500 && status !== 408 && status !== 429,
    retryAfterMs: retryAfterMs(reply.headers["retry-after"]),
  });
}

/** Resolves once the receiver has answered 2xx. Anything else is a delivery error. */
export async function sendWebhook(
  webhook: Webhook,
  settings: WebhookSettings,
  signal?: AbortSignal,
): Promise<void> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  const timer = setTimeout(end, settings.timeout);
  signal?.addEventListener("abort", end);
  try {
    signal?.throwIfAborted();
    const reply = await post(webhook, settings.allowHosts, ended.signal);
    const status = reply.statusCode ?? 0;
    const fault = status >= 200 && status < 300 ? undefined : await refusal(reply, status);
    reply.destroy();
    if (fault) throw fault;
  } catch (error) {
    if (isDeliveryError(error) || signal?.aborted) throw error;
    if (ended.signal.aborted) {
      const message = `The receiver did not answer within ${formatDuration(settings.timeout)}`;
      throw deliveryError(message, { cause: "timeout" });
    }
    const cause = networkCause((error as NodeJS.ErrnoException).code);
    throw deliveryError(`Cannot reach the receiver: ${messageOf(error)}`, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
}
