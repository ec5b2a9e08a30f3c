import { once } from "node:events";
import { createServer, request as forward, type IncomingMessage } from "node:http";
import { createServer as createSecureServer } from "node:https";
import { connect, type AddressInfo, type Socket } from "node:net";
import type { Service } from "../runtime/service";
import type { Certificate } from "./certificate";

export interface HttpProxy extends Service {
  url: string;
  /** The first line of each request, such as "CONNECT hooks.test:443". */
  asked: string[];
  /** The `user:password` of each request that had one. */
  logins: string[];
  /** While set, it turns every request away with this status. */
  refusal?: number;
}

/** A forward proxy on loopback. Whatever host it is asked for, it connects to that port of 127.0.0.1. */
export async function startHttpProxy(tls?: Certificate): Promise<HttpProxy> {
  const sockets = new Set<Socket>();
  const server = tls ? createSecureServer(tls) : createServer();

  function note({ method, url, headers }: IncomingMessage): void {
    proxy.asked.push(`${method} ${url}`);
    const login = headers["proxy-authorization"]?.replace("Basic ", "");
    if (login) proxy.logins.push(Buffer.from(login, "base64").toString());
  }

  server.on("connection", (socket: Socket) => sockets.add(socket));
  server.on("request", (request, response) => {
    note(request);
    if (proxy.refusal) return void response.writeHead(proxy.refusal).end();
    const { port, pathname, search } = new URL(request.url ?? "");
    const { method, headers } = request;
    const onward = forward({
      host: "127.0.0.1",
      port,
      path: pathname + search,
      method,
      headers,
      agent: false,
    });
    onward.on("response", (reply) => reply.pipe(response.writeHead(reply.statusCode ?? 502, reply.headers)));
    request.pipe(onward.on("error", () => response.destroy()));
  });
  server.on("connect", (request: IncomingMessage, client: Socket) => {
    note(request);
    client.on("error", () => {});
    if (proxy.refusal) return void client.end(`HTTP/1.1 ${proxy.refusal} No\r\n\r\n`);
    const onward = connect(Number(request.url?.split(":").at(-1)), "127.0.0.1", () => {
      client.write("HTTP/1.1 200 Connected\r\n\r\n");
      client.pipe(onward).pipe(client);
    });
    sockets.add(onward.on("error", () => client.destroy()));
  });

  await once(server.listen(0, "127.0.0.1"), "listening");
  const proxy: HttpProxy = {
    url: `${tls ? "https://localhost" : "http://127.0.0.1"}:${(server.address() as AddressInfo).port}`,
    asked: [],
    logins: [],
    async stop(): Promise<void> {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
  return proxy;
}
