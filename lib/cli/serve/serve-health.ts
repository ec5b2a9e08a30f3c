import { createServer } from "node:http";
import type { Service } from "../../runtime/service";
import { say } from "../toolkit/output";
import { listen } from "./listen";

/** A node's probes. `/live` answers while the process does, since no restart would mend a database that is down. */
export async function serveHealth(host: string, port: number, isReady: () => boolean): Promise<Service> {
  function answer(path: string | undefined): [status: number, text: string] {
    if (path === "/live") return [200, "live"];
    if (path === "/ready") return isReady() ? [200, "ready"] : [503, "not ready"];
    return [404, "ask for /live or /ready"];
  }
  const server = createServer((request, response) => {
    const [status, text] = answer(request.url?.split("?")[0]);
    response
      .writeHead(status, { "content-type": "text/plain", "cache-control": "no-store" })
      .end(`${text}\n`);
  });
  const url = await listen(server, host, port, "--health-port");
  say(`Health: ${url}/live and ${url}/ready`, { url });
  return { stop: async () => server.close().closeAllConnections() };
}
