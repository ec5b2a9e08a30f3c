import { createHmac } from "node:crypto";
import type { Body } from "../model/declaration";

const BASE64 = /^([A-Za-z0-9+/]{4})*([A-Za-z0-9+/]{2}==|[A-Za-z0-9+/]{3}=)?$/;

/** The published libraries decode a secret as base64, with or without its prefix. Other text is the key itself. */
function keyOf(secret: string): Buffer {
  if (secret.startsWith("whsec_")) return Buffer.from(secret.slice("whsec_".length), "base64");
  return Buffer.from(secret, BASE64.test(secret) ? "base64" : "utf8");
}

/** The headers of the Standard Webhooks specification. With no secret there is no signature. */
export async function webhookHeaders(
  id: string,
  body: Body,
  secret: string | null,
): Promise<Record<string, string>> {
  const timestamp = String(Math.floor(Date.now() / 1000));
  const headers = { "webhook-id": id, "webhook-timestamp": timestamp };
  if (secret === null) return headers;
  const hmac = createHmac("sha256", keyOf(secret)).update(`${id}.${timestamp}.`);
  for await (const piece of Buffer.isBuffer(body) ? [body] : body) hmac.update(piece);
  return { ...headers, "webhook-signature": `v1,${hmac.digest("base64")}` };
}
