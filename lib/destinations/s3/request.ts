import aws4 from "aws4";
import { createHash } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { deliveryError } from "../delivery-error";
import type { Body } from "../model/declaration";
import { excerptOf, exchange, retryAfterMs } from "../webhook/exchange";
import type { KeptConnections } from "../webhook/open-request";
import type { S3Settings } from "./model/settings";

export interface Store extends S3Settings {
  kept?: KeptConnections;
}

export interface S3Request {
  method: "HEAD" | "PUT";
  bucket: string;
  key: string;
  headers?: Record<string, string>;
  body?: Body;
}

export interface S3Reply {
  status: number;
  headers: IncomingHttpHeaders;
  /** The start of an error's XML. */
  text: string;
}

/** Faults that come with a 4xx, and yet may pass. */
const PASSING =
  /^(RequestTimeout|RequestTimeTooSkewed|SlowDown|OperationAborted|IncompleteBody|BadDigest|XAmzContentSHA256Mismatch)$/;

/** As the signature has it: all but letters, digits and `-._~`. */
function encodeSegment(segment: string): string {
  return encodeURIComponent(segment).replace(
    /[!'()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`,
  );
}

async function sha256(body: Body): Promise<string> {
  const hash = createHash("sha256");
  for await (const piece of Buffer.isBuffer(body) ? [body] : body) hash.update(piece);
  return hash.digest("hex");
}

/** A body is read twice, since the signature covers it. Any answer resolves, and a fault on the way is a delivery error. */
export function requestS3(request: S3Request, store: Store, signal?: AbortSignal): Promise<S3Reply> {
  const { method, bucket, key, body = Buffer.alloc(0) } = request;
  const { region, accessKeyId, secretAccessKey, sessionToken, timeout, kept } = store;
  const url = new URL(`/${bucket}/${key.split("/").map(encodeSegment).join("/")}`, store.endpoint);
  return exchange(
    {
      url: url.href,
      method,
      body,
      async headers(pieces) {
        const headers = { ...request.headers, "x-amz-content-sha256": await sha256(pieces) };
        const unsigned = { service: "s3", region, method, host: url.host, path: url.pathname, headers };
        return aws4.sign(unsigned, { accessKeyId, secretAccessKey, sessionToken }).headers ?? {};
      },
      read: async ({ status, reply }) => ({
        status,
        headers: reply?.headers ?? {},
        text: reply && status >= 300 && method === "PUT" ? await excerptOf(reply) : "",
      }),
    },
    // The endpoint comes from the config, so it may be any host.
    { allowHosts: [url.hostname], timeout, kept },
    signal,
  );
}

/** Only the code and the message are quoted. The rest may repeat the request's keys. */
export function s3Error({ status, headers, text }: S3Reply): Error {
  const code = /<Code>(\w{1,60})</.exec(text)?.[1];
  const message = /<Message>([^<]*)/.exec(text)?.[1];
  const passing = status >= 500 || status === 408 || status === 429 || PASSING.test(code ?? "");
  return deliveryError(`S3 answered ${status}${code ? ` ${code}` : ""}${message ? `: ${message}` : ""}`, {
    cause: `s3-${code?.replace(/(?<=[a-z\d])(?=[A-Z])/g, "-").toLowerCase() ?? status}`,
    permanent: !passing,
    retryAfterMs: retryAfterMs(headers["retry-after"]),
  });
}
