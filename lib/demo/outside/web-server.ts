import { once } from "node:events";
import { createServer, type IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import type { Service } from "../../runtime/service";
import { readStart, type Inbox } from "./inbox";

export interface WebServer extends Service {
  url: string;
  /** Paths that are at fault: a webhook is refused, and the CRM is slow. Drills add and remove them. */
  broken: Set<string>;
}

type Answer = [status: number, text: string];

const ROTA_BUSY_SHARE = 0.04;

/** As slow and as unreliable as another department's service. */
async function answerRota(team: string): Promise<Answer> {
  await sleep(150 + Math.random() ** 2 * 1500);
  if (Math.random() < ROTA_BUSY_SHARE) return [503, "too many requests at once"];
  return [200, `${team.toLowerCase()}-on-call@desk.example`];
}

export const CRM_PATH = "/crm";
export const PARTNER_PATH = "/partner";
export const SUPPLIER_PATH = "/supplier";

const PATCH_MS = 2000;

/** The agent on a host. While its rollout is broken, one host in a hundred has no room. */
async function answerHost(host: string, broken: boolean): Promise<Answer> {
  await sleep(PATCH_MS);
  return broken && host.endsWith("42") ? [507, "no space left on /var"] : [200, `Patched ${host}`];
}

/** The warehouses, the card company and the carriers. A reference is made from the key, so a repeat gets the same. */
async function answerSupplier(path: string, key: string, broken: boolean): Promise<Answer> {
  await sleep(100 + Math.random() * 300);
  if (broken) return [503, "down for maintenance"];
  return path.endsWith("/expired") ? [402, "the card has expired"] : [200, key.slice(0, 8).toUpperCase()];
}

/** The other systems that the desk talks to, on loopback. */
export async function startWebServer(inbox: Inbox): Promise<WebServer> {
  const broken = new Set<string>();

  async function answer(request: IncomingMessage): Promise<Answer> {
    const { pathname, searchParams } = new URL(request.url ?? "/", "http://127.0.0.1");
    if (pathname === "/rota") return answerRota(searchParams.get("team") ?? "desk");
    if (pathname === CRM_PATH) return sleep(broken.has(pathname) ? 1500 : 150, [200, "Synced"]);
    if (pathname === PARTNER_PATH) return sleep(1000, [200, "Noted"]);
    if (pathname.startsWith(`${SUPPLIER_PATH}/`))
      return answerSupplier(pathname, String(request.headers["idempotency-key"]), broken.has(pathname));
    if (pathname.startsWith("/hosts/"))
      return answerHost(searchParams.get("host") ?? "", broken.has(pathname));
    if (request.method !== "POST" || !pathname.startsWith("/hooks/")) return [404, "Not found"];
    const { bytes, text } = await readStart(request);
    if (broken.has(pathname)) return [403, "The API key for this endpoint has expired"];
    const headers = Object.entries(request.headers).map(([name, value]) => `${name}: ${String(value)}\n`);
    const subject = request.headers["content-type"] ?? "";
    inbox.add({ type: "webhook", to: pathname, subject, bytes, text: `${headers.join("")}\n${text}` });
    return [200, "Stored"];
  }

  const server = createServer((request, response) => {
    answer(request).then(
      ([status, text]) => response.writeHead(status, { "content-type": "text/plain" }).end(text),
      () => response.destroy(),
    );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    broken,
    stop: () => new Promise((resolve) => server.close(() => resolve()).closeAllConnections()),
  };
}
