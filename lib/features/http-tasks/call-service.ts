import type { IncomingMessage } from "node:http";
import { deliveryError, isDeliveryError } from "../../destinations/delivery-error";
import { exchange, type Answer } from "../../destinations/webhook/exchange";
import { keepConnections } from "../../destinations/webhook/open-request";
import { refusal, signedRequest } from "../../destinations/webhook/send-webhook";
import { formatDuration } from "../../model/duration";
import { LIMITS } from "../../model/limits";
import { cutShort } from "../../model/text/words";
import { toResult, type Result } from "./result";

export interface Call {
  url: string;
  secret: string;
  id: string;
  /** JSON text. */
  payload: string;
  headers: Record<string, string>;
  signal: AbortSignal;
  /** Told that the status has come, and that the rest is awaited. */
  onStatus?(): void;
}

/** The service may take the task's whole timeout to answer. Once it has begun, the rest is due within this. */
const REPLY_MS = 30_000;

/** As long as a timer can be. The task's own timeout ends the wait for an answer. */
const ANSWER_MS = 2 ** 31 - 1;

const kept = keepConnections();

function neverEnded(): Error {
  return deliveryError(`The reply did not end within ${formatDuration(REPLY_MS)} of its start`, {
    cause: "reply-never-ended",
  });
}

function brokenOff(): Error {
  return deliveryError("The reply broke off before its end", { cause: "reply-incomplete" });
}

async function readBody(reply: IncomingMessage): Promise<Buffer> {
  const pieces: Buffer[] = [];
  let bytes = 0;
  try {
    for await (const piece of reply as AsyncIterable<Buffer>) {
      if ((bytes += piece.length) > LIMITS.payloadBytes) break;
      pieces.push(piece);
    }
  } catch (error) {
    throw isDeliveryError(error) ? error : brokenOff();
  }
  if (bytes <= LIMITS.payloadBytes) return Buffer.concat(pieces);
  throw deliveryError("The reply is too large: it is past the limit of 1 MiB for a result", {
    cause: "reply-too-large",
  });
}

async function readAnswer(answer: Answer, url: string): Promise<Result | "accepted" | undefined> {
  const { status, reply } = answer;
  if (status < 200 || status >= 300) {
    // What is left unread would keep its connection open.
    throw await refusal(answer, url).finally(() => reply?.destroy());
  }
  if (status === 202) return "accepted";
  if (!reply) throw brokenOff();
  const body = await readBody(reply);
  try {
    const text = new TextDecoder("utf-8", { fatal: true }).decode(body);
    return text.trim() ? toResult(text) : undefined;
  } catch (error) {
    if (isDeliveryError(error)) throw error;
    // The parser's own message quotes the reply, which may be a page that repeats the request.
    const type = cutShort(reply.headers["content-type"] ?? "no content type", 100);
    const fault = error instanceof SyntaxError ? "" : " in UTF-8";
    throw deliveryError(`The reply is not JSON${fault} (status ${status}, ${type}, ${body.length} bytes)`, {
      cause: "reply-not-json",
    });
  }
}

/** One signed POST. It gives the reply's JSON, nothing for an empty reply, or `accepted` for a 202. */
export function callService(call: Call): Promise<Result | "accepted" | undefined> {
  const { url, secret, id, payload, headers, signal } = call;
  const webhook = { url, secret, id, headers, contentType: "application/json", body: Buffer.from(payload) };
  const request = signedRequest(webhook, (answer) => {
    call.onStatus?.();
    const timer = setTimeout(() => answer.reply?.destroy(neverEnded()), REPLY_MS);
    return readAnswer(answer, url).finally(() => clearTimeout(timer));
  });
  // The URL comes from the config and not from the console, so any host is allowed.
  const settings = { allowHosts: [new URL(url).hostname], timeout: ANSWER_MS, kept };
  // A reply with no length ends where its connection does, so one that an abort has cut short looks whole.
  return exchange(request, settings, signal).finally(() => signal.throwIfAborted());
}
