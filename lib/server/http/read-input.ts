import type { IncomingMessage } from "node:http";
import { messageOf, SignalboxError } from "../../model/errors";
import { checkJsonBounds } from "./json-bounds";

/** An empty parameter counts as absent, as a form sends it, and a repeated one becomes a list. */
export function parseQuery(search: string): Record<string, string | string[]> {
  const params = new URLSearchParams(search);
  return Object.fromEntries(
    [...new Set(params.keys())].flatMap((name) => {
      const [first, ...rest] = params.getAll(name).filter(Boolean);
      return first === undefined ? [] : [[name, rest.length ? [first, ...rest] : first]];
    }),
  );
}

export function tooLarge(limit: number): SignalboxError {
  const size = limit >= 2 ** 20 ? `${limit / 2 ** 20} MiB` : `${limit / 2 ** 10} KiB`;
  return new SignalboxError("too_large", `The request's body is larger than the limit of ${size}.`);
}

/** Refuses as soon as the limit is known to be passed, and keeps nothing past it. */
export function readBytes(request: IncomingMessage, limit: number): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > limit) return Promise.reject(tooLarge(limit));
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    let size = 0;
    const collect = (chunk: Buffer): void => {
      size += chunk.length;
      if (size <= limit) return void chunks.push(chunk);
      chunks.length = 0;
      request.off("data", collect);
      reject(tooLarge(limit));
    };
    const cutOff = (): void =>
      reject(new SignalboxError("invalid", "The request ended before its body did."));
    if (request.destroyed) return cutOff();
    request.on("data", collect);
    request.once("end", () => resolve(Buffer.concat(chunks)));
    request.once("error", cutOff);
  });
}

/** No body is `{}`, so that a route whose fields are all optional needs none. */
export function parseJson(bytes: Buffer, maxItems?: number): unknown {
  if (bytes.length === 0) return {};
  checkJsonBounds(bytes, maxItems);
  try {
    return JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(bytes));
  } catch (error) {
    throw new SignalboxError("invalid", `The request's body is not valid JSON: ${messageOf(error)}`);
  }
}
