import type { LookupAddress } from "node:dns";
import { lookup } from "node:dns/promises";
import { isIP } from "node:net";
import ipaddr from "ipaddr.js";
import { deliveryError } from "./delivery-error";

/** A host as the network knows it: in lower case, and an IPv6 address without its brackets. */
export function bareHost(host: string): string {
  return host.replace(/[[\]]/g, "").toLowerCase();
}

/** Whether `entry` is this address, or a CIDR range that holds it. */
export function inRange(address: string, entry: string): boolean {
  // This unwraps an IPv4 address written as IPv6, such as ::ffff:10.0.0.1.
  const parsed = ipaddr.process(address);
  if (ipaddr.isValid(entry)) return ipaddr.process(entry).toString() === parsed.toString();
  if (!ipaddr.isValidCIDR(entry)) return false;
  const range = ipaddr.parseCIDR(entry);
  return range[0].kind() === parsed.kind() && parsed.match(range);
}

export function isLoopback(host: string): boolean {
  const bare = bareHost(host);
  return isIP(bare) ? ipaddr.process(bare).range() === "loopback" : bare === "localhost";
}

export function isListedName(host: string, allowHosts: readonly string[]): boolean {
  return allowHosts.map(bareHost).includes(bareHost(host));
}

/** Whether a webhook for `host` may connect to `address`: it is public, or `allowHosts` lists either. */
export function isAllowedAddress(host: string, address: string, allowHosts: readonly string[]): boolean {
  const parsed = ipaddr.process(address);
  // Of IPv6 only 2000::/3 is given out for public use.
  if (parsed.range() === "unicast" && (parsed.kind() === "ipv4" || inRange(address, "2000::/3"))) return true;
  return isListedName(host, allowHosts) || allowHosts.some((entry) => inRange(address, bareHost(entry)));
}

const lookingUp = new Map<string, Promise<LookupAddress[]>>();

/**
 * Sends to one host share a look-up that is under way. Node runs only two at a time and cannot cancel one, so
 * a host whose name server is silent would otherwise queue its own ahead of every other host's.
 */
function addressesOf(host: string, hints: number | undefined): Promise<LookupAddress[]> {
  const key = `${host} ${hints}`;
  const found = lookingUp.get(key) ?? lookup(host, { all: true, hints }).finally(() => lookingUp.delete(key));
  lookingUp.set(key, found);
  return found;
}

/** The addresses of a name, or of an address, that a webhook may connect to. It throws if there is none. */
export async function allowedAddresses(
  host: string,
  allowHosts: readonly string[],
  hints?: number,
): Promise<[LookupAddress, ...LookupAddress[]]> {
  const found = await addressesOf(host, hints);
  const [first, ...others] = found.filter(({ address }) => isAllowedAddress(host, address, allowHosts));
  if (first) return [first, ...others];
  const what = isIP(host) ? host : `${host} is ${found[0]?.address}, which`;
  throw deliveryError(
    `${what} is not a public address. To allow it, add it to deliveries.webhook.allowHosts`,
    { cause: "host-not-allowed", permanent: true },
  );
}
