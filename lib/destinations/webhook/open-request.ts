import { once } from "node:events";
import http, { type ClientRequest, type IncomingMessage, type OutgoingHttpHeaders } from "node:http";
import https, { type RequestOptions } from "node:https";
import { isIP, isIPv6, type LookupFunction, type Socket } from "node:net";
import { unescape } from "node:querystring";
import tls from "node:tls";
import { messageOf } from "../../model/errors";
import { allowedAddresses, bareHost, isListedName } from "../allowed-address";
import { deliveryError, isDeliveryError } from "../delivery-error";
import { chooseProxy, portOf } from "./choose-proxy";

export interface Outgoing {
  method: string;
  headers: OutgoingHttpHeaders;
  signal: AbortSignal;
}

/** Open connections to receivers, by protocol. They were checked against one `allowHosts`, and may serve no other. */
export type KeptConnections = Record<string, http.Agent>;

/** Long enough for the next send of a peak, and shorter than servers keep an idle connection. */
const KEEP_ALIVE = { keepAlive: true, timeout: 1000 };

export function keepConnections(): KeptConnections {
  return { "http:": new http.Agent(KEEP_ALIVE), "https:": new https.Agent(KEEP_ALIVE) };
}

const HOW_TO_PASS_NAME = "To leave the name to the proxy, add it to deliveries.webhook.allowHosts";

const clientFor = (url: URL): typeof http | typeof https => (url.protocol === "https:" ? https : http);

/** The socket connects to what this gives it, so a name cannot change its address after the check. */
function guardedLookup(allowHosts: readonly string[]): LookupFunction {
  return (host, { all, hints }, done) =>
    void allowedAddresses(host, allowHosts, hints).then(
      (allowed) => (all ? done(null, allowed) : done(null, allowed[0].address, allowed[0].family)),
      (error: Error) => done(error, []),
    );
}

function askProxy(proxy: URL, options: RequestOptions & Outgoing): ClientRequest {
  const host = bareHost(proxy.hostname);
  const login = Buffer.from(`${unescape(proxy.username)}:${unescape(proxy.password)}`).toString("base64");
  return clientFor(proxy).request({
    ...options,
    headers: { ...options.headers, ...(proxy.username && { "proxy-authorization": `Basic ${login}` }) },
    host,
    port: portOf(proxy),
    // Else it is taken from the Host header, which names the receiver.
    servername: isIP(host) ? "" : host,
    agent: false,
  });
}

/**
 * What the proxy is to connect to. A name that is not listed goes as the address that was checked, since the
 * proxy's own look-up could give a private one.
 */
async function checkedTarget(host: string, allowHosts: readonly string[]): Promise<string> {
  if (isListedName(host, allowHosts)) return host;
  const allowed = await allowedAddresses(host, allowHosts).catch((error: unknown) => {
    if (isDeliveryError(error)) throw error;
    throw deliveryError(`Cannot check the address of ${host}: ${messageOf(error)}. ${HOW_TO_PASS_NAME}`, {
      cause: "dns",
    });
  });
  // Many proxies have no route for IPv6.
  return (allowed.find(({ family }) => family === 4) ?? allowed[0]).address;
}

async function openTunnel(proxy: URL, target: string, url: URL, signal: AbortSignal): Promise<Socket> {
  const path = `${isIPv6(target) ? `[${target}]` : target}:${portOf(url)}`;
  const request = askProxy(proxy, { method: "CONNECT", path, headers: { host: path }, signal }).end();
  const [{ statusCode = 0 }, socket] = (await once(request, "connect").catch((error: unknown) => {
    if (signal.aborted) throw error;
    throw deliveryError(`Cannot reach the proxy ${proxy.host}: ${messageOf(error)}`, { cause: "proxy" });
  })) as [IncomingMessage, Socket];
  if (statusCode >= 200 && statusCode < 300) return socket;
  socket.destroy();
  const hint = statusCode === 403 && target !== bareHost(url.hostname) ? `. ${HOW_TO_PASS_NAME}` : "";
  throw deliveryError(`The proxy ${proxy.host} answered ${statusCode} when asked for ${path}${hint}`, {
    cause: "proxy",
  });
}

async function openByProxy(
  proxy: URL,
  url: URL,
  outgoing: Outgoing,
  allowHosts: readonly string[],
): Promise<ClientRequest> {
  const host = bareHost(url.hostname);
  const target = await checkedTarget(host, allowHosts);
  outgoing.signal.throwIfAborted();
  const named = { ...outgoing, headers: { ...outgoing.headers, host: url.host } };
  const secure = url.protocol === "https:";
  // Proxies seldom tunnel to port 80. But they rewrite Host from the URL, so a checked address does need a tunnel.
  if (!secure && target === host)
    return askProxy(proxy, { ...named, path: url.origin + url.pathname + url.search });

  const socket = await openTunnel(proxy, target, url, outgoing.signal);
  const servername = isIP(host) ? undefined : host;
  return clientFor(url).request(url, {
    ...named,
    createConnection: () => (secure ? tls.connect({ socket, host, servername }) : socket),
  });
}

/** Starts a request to an allowed address, through the proxy that the environment names for it, if any. */
export async function openRequest(
  url: URL,
  outgoing: Outgoing,
  allowHosts: readonly string[],
  kept?: KeptConnections,
): Promise<ClientRequest> {
  const proxy = chooseProxy(url);
  if (proxy) return openByProxy(proxy, url, outgoing, allowHosts);
  const host = bareHost(url.hostname);
  // Node looks up names only.
  if (isIP(host)) await allowedAddresses(host, allowHosts);
  // Never the global agent: it could hand over a socket that other code had opened, unchecked.
  const agent = kept?.[url.protocol] ?? false;
  return clientFor(url).request(url, { ...outgoing, agent, lookup: guardedLookup(allowHosts) });
}
