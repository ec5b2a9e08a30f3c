import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export interface TcpProxy {
  /** The target's URL, with the proxy's address in it. */
  url: string;
  port: number;
  /** Closes every connection and each new one, as a server that is down does. */
  cut(): void;
  /** Drops all traffic and closes nothing, as a dead network does. New connections get no answer either. */
  silence(): void;
  /** Silences for good the open connections whose client has sent `pattern`, such as /listen/i. Returns how many. */
  silenceMatching(pattern: RegExp): number;
  /** Carries new connections again. Those that were silenced stay so. */
  restore(): void;
  /** Closes the connections that were silenced. */
  closeSilenced(): void;
  /** Carries new connections to another server. */
  retarget(url: string): void;
  close(): Promise<void>;
}

interface Link {
  client: Socket;
  server?: Socket;
  /** The start of what the client has sent. */
  sent: string;
  silent: boolean;
}

const REMEMBERED_BYTES = 16_384;

/** A proxy on loopback to the host and port of a URL, such as a test database's. `delayMs` is for each way. */
export async function startTcpProxy(targetUrl: string, delayMs = 0): Promise<TcpProxy> {
  let target = new URL(targetUrl);
  const links = new Set<Link>();
  let mode: "open" | "cut" | "silent" = "open";

  function carry(link: Link, from: Socket, to: Socket): void {
    const pass = (send: () => unknown): unknown =>
      link.silent || (delayMs ? setTimeout(send, delayMs) : send());
    from.setNoDelay().on("data", (bytes) => pass(() => to.write(bytes)));
    from.on("close", () => pass(() => to.end()));
  }

  const listener = createServer((client) => {
    if (mode === "cut") return void client.resetAndDestroy();
    const link: Link = { client, sent: "", silent: mode === "silent" };
    links.add(link);
    client.on("error", () => {});
    client.on("data", (bytes) => {
      if (link.sent.length < REMEMBERED_BYTES) link.sent += bytes.toString("latin1");
    });
    if (link.silent) return;
    link.server = connect(Number(target.port || 5432), target.hostname).on("error", () => {});
    link.server.on("close", () => link.silent || links.delete(link));
    carry(link, client, link.server);
    carry(link, link.server, client);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");

  const { port } = listener.address() as AddressInfo;
  const url = new URL(targetUrl);
  url.host = `127.0.0.1:${port}`;

  function closeLink(link: Link): void {
    link.client.destroy();
    link.server?.destroy();
    links.delete(link);
  }

  function cut(): void {
    mode = "cut";
    links.forEach(closeLink);
  }

  return {
    url: url.href,
    port,
    cut,
    silence(): void {
      mode = "silent";
      for (const link of links) link.silent = true;
    },
    silenceMatching(pattern): number {
      const matching = [...links].filter((link) => !link.silent && pattern.test(link.sent));
      for (const link of matching) link.silent = true;
      return matching.length;
    },
    restore: () => void (mode = "open"),
    closeSilenced: () => [...links].filter((link) => link.silent).forEach(closeLink),
    retarget: (url) => void (target = new URL(url)),
    async close(): Promise<void> {
      cut();
      await new Promise((resolve) => listener.close(resolve));
    },
  };
}
