import type { IncomingMessage } from "node:http";
import { isIP, type BlockList } from "node:net";
import { actorNameSchema } from "../model/users";
import type { AccessSettings } from "../settings";

function isTrusted(proxies: BlockList, address: string): boolean {
  const version = isIP(address);
  return version !== 0 && proxies.check(address, version === 6 ? "ipv6" : "ipv4");
}

function plain(address = ""): string {
  return address.trim().replace(/^::ffff:(?=\d+\.)/i, "");
}

/** Reads `X-Forwarded-For` from its end, and only as far as trusted proxies wrote it: the rest is the client's. */
export function clientAddress(request: IncomingMessage, proxies: BlockList): string {
  const hops = String(request.headers["x-forwarded-for"]).split(",").map(plain);
  let address = plain(request.socket.remoteAddress);
  while (isTrusted(proxies, address) && isIP(hops.at(-1) ?? "")) address = hops.pop() ?? address;
  return address;
}

/** The name that a single sign-on proxy vouches for. */
export function proxiedName(request: IncomingMessage, { sso, proxies }: AccessSettings): string | undefined {
  if (!sso || !isTrusted(proxies, plain(request.socket.remoteAddress))) return undefined;
  const [name, ...others] = request.headersDistinct[sso.header] ?? [];
  // With two, the proxy has added its own to one that the client sent.
  if (name === undefined || others.length > 0) return undefined;
  return actorNameSchema.safeParse(Buffer.from(name, "latin1").toString()).data;
}
