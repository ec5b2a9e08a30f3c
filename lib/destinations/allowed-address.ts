import ipaddr from "ipaddr.js";

function inRange(address: ipaddr.IPv4 | ipaddr.IPv6, entry: string): boolean {
  if (ipaddr.isValid(entry)) return ipaddr.process(entry).toString() === address.toString();
  if (!ipaddr.isValidCIDR(entry)) return false;
  const range = ipaddr.parseCIDR(entry);
  return range[0].kind() === address.kind() && address.match(range);
}

/** Whether a webhook for `host` may connect to `address`: it is public, or `allowHosts` lists either. */
export function isAllowedAddress(host: string, address: string, allowHosts: readonly string[]): boolean {
  // This unwraps an IPv4 address written as IPv6, such as ::ffff:10.0.0.1.
  const parsed = ipaddr.process(address);
  // Of IPv6 only 2000::/3 is given out for public use.
  if (parsed.range() === "unicast" && (parsed.kind() === "ipv4" || inRange(parsed, "2000::/3"))) return true;
  return allowHosts
    .map((entry) => entry.replace(/[[\]]/g, "").toLowerCase())
    .some((entry) => entry === host.toLowerCase() || inRange(parsed, entry));
}
