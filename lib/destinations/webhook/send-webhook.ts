import http, { type ClientRequest, type IncomingMessage } from "node:http";
import { formatDuration } from "../../model/duration";
import { messageOf } from "../../model/errors";
import { withoutUrlParts } from "../../model/masking/mask-url";
import { deliveryError, isDeliveryError, networkCause, REDIRECT } from "../delivery-error";
import { chooseProxy } from "./choose-proxy";
import { openRequest } from "./open-request";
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

export interface WebhookSettings {
  allowHosts: readonly string[];
  timeout: number;
}

const REPLY_EXCERPT_BYTES = 500;
const RETRY_AFTER_RANGE_MS = [1000, 24 * 3_600_000] as const;

/** `reply` is missing if the answer broke off, or could not be read, after its status. */
interface Answer {
  status: number;
  reply?: IncomingMessage;
}

const FINAL_STATUS_LINE = /^HTTP\/1\.[01] ([23]\d\d)/;

function answerTo(request: ClientRequest): Promise<Answer> {
  let start = "";
  request.once("socket", (socket) =>
    socket.prependListener("data", (chunk: Buffer) => {
      if (start.length < 20) start += chunk.toString("latin1", 0, 20);
    }),
  );
  return new Promise((resolve, reject) => {
    request.once("response", (reply) => resolve({ status: reply.statusCode ?? 0, reply }));
    request.on("error", (error) => {
      const status = FINAL_STATUS_LINE.exec(start)?.[1];
      if (status) resolve({ status: Number(status) });
      else reject(error);
    });
    // After a 101, Node gives neither a response nor an error.
    request.once("close", () => reject(new Error("the connection closed with no answer")));
  });
}

async function post(webhook: Webhook, allowHosts: readonly string[], signal: AbortSignal): Promise<Answer> {
  const headers = {
    ...webhook.headers,
    ...webhookHeaders(webhook.id, webhook.body, webhook.secret),
    "content-type": webhook.contentType,
    "content-length": webhook.body.length,
    "user-agent": "Signalbox",
  };
  const method = webhook.method ?? "POST";
  const request = await openRequest(new URL(webhook.url), { method, headers, signal }, allowHosts);
  const written = new Promise((resolve) => request.once("finish", resolve).once("close", resolve));
  const answer = await answerTo(request.end(webhook.body));
  // A receiver may answer first and read afterwards. Hanging up now would leave it half a report.
  if (answer.status < 400) await written;
  return answer;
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

/** The path of a URL may be a secret, and a redirect often repeats it. So only the origin is told. */
function redirection(answer: string, location: string | undefined, from: string): Error {
  const origin = location && URL.canParse(location, from) ? new URL(location, from).origin : undefined;
  const where = origin ? `, to ${origin}/…` : "";
  return deliveryError(
    `${answer}${where}. It may have kept what was sent, so this is not retried. Redirects are not followed`,
    { cause: REDIRECT, permanent: true },
  );
}

async function refusal({ status, reply }: Answer, url: string): Promise<Error> {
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

/** Resolves once the receiver has answered 2xx, whatever becomes of the rest of its reply. Anything else is a delivery error. */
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
    const answer = await post(webhook, settings.allowHosts, ended.signal);
    const fault =
      answer.status >= 200 && answer.status < 300 ? undefined : await refusal(answer, webhook.url);
    answer.reply?.destroy();
    if (fault) throw fault;
  } catch (error) {
    if (isDeliveryError(error) || signal?.aborted) throw error;
    if (ended.signal.aborted) {
      const message = `The receiver did not answer within ${formatDuration(settings.timeout)}`;
      throw deliveryError(message, { cause: "timeout" });
    }
    const cause = networkCause((error as NodeJS.ErrnoException).code);
    const proxy = chooseProxy(new URL(webhook.url));
    const way = proxy ? ` through the proxy ${proxy.host}` : "";
    throw deliveryError(`Cannot reach the receiver${way}: ${messageOf(error)}`, { cause });
  } finally {
    clearTimeout(timer);
    signal?.removeEventListener("abort", end);
  }
}
