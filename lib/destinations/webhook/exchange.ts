import type { ClientRequest, IncomingMessage, OutgoingHttpHeaders } from "node:http";
import { formatDuration } from "../../model/duration";
import { messageOf } from "../../model/errors";
import { deliveryError, isDeliveryError, networkCause } from "../delivery-error";
import type { Body } from "../model/declaration";
import { chooseProxy } from "./choose-proxy";
import { openRequest, type KeptConnections } from "./open-request";
import { ReceiverClock } from "./receiver-clock";

export interface Request<Result> {
  url: string;
  method: string;
  body: Body;
  /** It may read the body, to sign it. */
  headers(body: Body): Promise<OutgoingHttpHeaders>;
  read(answer: Answer): Promise<Result>;
}

export interface ExchangeSettings {
  allowHosts: readonly string[];
  timeout: number;
  /** Without them, each message has a connection of its own. */
  kept?: KeptConnections;
}

const REPLY_EXCERPT_BYTES = 500;
const RETRY_AFTER_RANGE_MS = [1000, 24 * 3_600_000] as const;

/** `reply` is missing if the answer broke off, or could not be read, after its status. */
export interface Answer {
  status: number;
  reply?: IncomingMessage;
}

const FINAL_STATUS_LINE = /^HTTP\/1\.[01] ([23]\d\d)/;

/** Undefined if a kept connection turns out to be closed: the receiver may do that just as we take it up again. */
function answerTo(request: ClientRequest): Promise<Answer | undefined> {
  let start = "";
  const listen = (chunk: Buffer): void => {
    if (start.length < 20) start += chunk.toString("latin1", 0, 20);
  };
  request.once("socket", (socket) => socket.prependListener("data", listen));
  return new Promise((resolve, reject) => {
    request.once("response", (reply) => {
      request.socket?.off("data", listen);
      resolve({ status: reply.statusCode ?? 0, reply });
    });
    request.on("error", (error: NodeJS.ErrnoException) => {
      const status = FINAL_STATUS_LINE.exec(start)?.[1];
      if (status) resolve({ status: Number(status) });
      else if (request.reusedSocket && !start && /^E(CONNRESET|PIPE)$/.test(error.code ?? ""))
        resolve(undefined);
      else reject(error);
    });
    // After a 101, Node gives neither a response nor an error.
    request.once("close", () => reject(new Error("the connection closed with no answer")));
  });
}

/** Resolves when the body has left, or the connection has closed. It rejects only if the body cannot be read. */
async function writeBody(request: ClientRequest, body: Body): Promise<void> {
  const over = new Promise((resolve) => request.once("finish", resolve).once("close", resolve));
  if (Buffer.isBuffer(body)) request.end(body);
  else {
    for await (const piece of body) {
      await Promise.race([over, new Promise((resolve) => request.write(piece, resolve))]);
      if (request.destroyed) return;
    }
    request.end();
  }
  await over;
}

async function ask(
  message: Request<unknown>,
  settings: ExchangeSettings,
  signal: AbortSignal,
): Promise<Answer> {
  const { url, method, body } = message;
  const headers = {
    ...(await message.headers(body)),
    "content-length": body.length,
    "user-agent": "Signalbox",
  };
  // Beside a large body a new connection costs little, and the risk of a closed one is not worth it.
  const kept = Buffer.isBuffer(body) ? settings.kept : undefined;
  const request = await openRequest(new URL(url), { method, headers, signal }, settings.allowHosts, kept);
  const answered = answerTo(request);
  const written = writeBody(request, body);
  written.catch((error: Error) => request.destroy(error));
  const answer = await answered;
  if (!answer) return ask(message, { ...settings, kept: undefined }, signal);
  // A receiver may answer first and read afterwards. Hanging up now would leave it half a report.
  if (answer.status < 400) await written;
  return answer;
}

export async function excerptOf(reply: IncomingMessage): Promise<string> {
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
export function retryAfterMs(header: string | undefined): number | undefined {
  const ms = /^\d+$/.test(header ?? "") ? Number(header) * 1000 : Date.parse(header ?? "") - Date.now();
  const [least, most] = RETRY_AFTER_RANGE_MS;
  return Number.isNaN(ms) ? undefined : Math.min(Math.max(ms, least), most);
}

/** Makes one request, and gives what `read` makes of its answer. A fault on the way is a delivery error. */
export async function exchange<Result>(
  request: Request<Result>,
  settings: ExchangeSettings,
  signal?: AbortSignal,
): Promise<Result> {
  const ended = new AbortController();
  const end = (): void => ended.abort();
  const clock = new ReceiverClock(settings.timeout, end);
  signal?.addEventListener("abort", end);
  try {
    signal?.throwIfAborted();
    const answer = await ask({ ...request, body: clock.excusing(request.body) }, settings, ended.signal);
    const result = await request.read(answer);
    const refused = answer.status >= 300 && request.body.length > 0;
    // Reading a whole reply to its end frees the connection for the next message.
    if (!refused && answer.reply?.complete) answer.reply.resume();
    else answer.reply?.destroy();
    // The rest of a body that has been refused stays unsent.
    if (refused) end();
    return result;
  } catch (error) {
    if (isDeliveryError(error) || signal?.aborted) throw error;
    if (ended.signal.aborted) {
      const message = `The receiver did not answer within ${formatDuration(settings.timeout)}`;
      throw deliveryError(message, { cause: "timeout" });
    }
    const cause = networkCause((error as NodeJS.ErrnoException).code);
    const proxy = chooseProxy(new URL(request.url));
    const way = proxy ? ` through the proxy ${proxy.host}` : "";
    throw deliveryError(`Cannot reach the receiver${way}: ${messageOf(error)}`, { cause });
  } finally {
    clock.stop();
    signal?.removeEventListener("abort", end);
  }
}
