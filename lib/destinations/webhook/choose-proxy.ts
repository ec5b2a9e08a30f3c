import { isIP } from "node:net";
import { bareHost, inRange } from "../allowed-address";
import { deliveryError } from "../delivery-error";

export function portOf(url: URL): number {
  return Number(url.port) || (url.protocol === "https:" ? 443 : 80);
}

/** As in curl, lower case comes first. */
function read(env: NodeJS.Dict<string>, name: string): string {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || "";
}

/** An entry of NO_PROXY is `*`, a domain with all below it, an address or a range. It may end in a port. */
function exempts(entry: string, url: URL): boolean {
  const [, written = entry, port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  if (port && Number(port) !== portOf(url)) return false;
  if (written === "*") return true;
  const host = bareHost(url.hostname).replace(/\.$/, "");
  if (isIP(host)) return inRange(host, bareHost(written));
  return `.${host}`.endsWith(`.${written.toLowerCase().replace(/^\*?\.|\.$/g, "")}`);
}

/** The proxy that the environment names for this URL, if any. */
export function chooseProxy(url: URL, env: NodeJS.Dict<string> = process.env): URL | undefined {
  const variable = url.protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY";
  const value = read(env, variable);
  const exemptions = read(env, "NO_PROXY").match(/[^\s,]+/g) ?? [];
  if (!value || exemptions.some((entry) => exempts(entry, url))) return undefined;
  const proxy = value.includes("://") ? value : `http://${value}`;
  if (/^https?:/i.test(proxy) && URL.canParse(proxy)) return new URL(proxy);
  // The value may hold a password.
  throw deliveryError(`${variable} is not the URL of an HTTP proxy, such as "http://proxy.internal:3128"`, {
    cause: "proxy",
  });
}
