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

function tooLarge(limit: number, subject = "The request's body"): SignalboxError {
  const size = limit >= 2 ** 20 ? `${limit / 2 ** 20} MiB` : `${limit / 2 ** 10} KiB`;
  return new SignalboxError("too_large", `${subject} is larger than the limit of ${size}.`);
}

/** Refuses as soon as the limit is passed, and keeps nothing past it. */
export async function readBytes(
  source: AsyncIterable<Buffer> | Buffer[],
  limit: number,
  subject?: string,
): Promise<Buffer<ArrayBuffer>> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of source) {
    if ((size += chunk.length) > limit) throw tooLarge(limit, subject);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

export async function readBody(request: IncomingMessage, limit: number): Promise<Buffer> {
  if (Number(request.headers["content-length"]) > limit) throw tooLarge(limit);
  // A refusal leaves the connection open, for the client to read it.
  return readBytes(request.iterator({ destroyOnReturn: false }), limit).catch((error: unknown) => {
    throw error instanceof SignalboxError
      ? error
      : new SignalboxError("invalid", "The request ended before its body did.");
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
