import { connect, createServer, type AddressInfo, type Socket } from "node:net";

export interface StatementCounter {
  /** Connect here in place of the database. */
  url: string;
  statements(): number;
  /** The ports that its connections come from, as `pg_stat_activity` shows them. */
  ports(): number[];
  close(): void;
}

/** A proxy on loopback that counts the Query and Execute messages of PostgreSQL's protocol. */
export async function countStatements(databaseUrl: string): Promise<StatementCounter> {
  const target = new URL(databaseUrl);
  const upstreams = new Set<Socket>();
  let statements = 0;
  const server = createServer({ noDelay: true }, (client) => {
    const upstream = connect({ port: Number(target.port), host: target.hostname, noDelay: true });
    upstreams.add(upstream);
    for (const [one, other] of [
      [client, upstream],
      [upstream, client],
    ] as const) {
      one.pipe(other);
      one.on("error", () => undefined).on("close", () => (other.destroy(), upstreams.delete(upstream)));
    }
    let unread = Buffer.alloc(0);
    // The first message alone has no type before its length.
    let typeBytes = 0;
    client.on("data", (chunk: Buffer) => {
      unread = Buffer.concat([unread, chunk]);
      while (unread.length >= typeBytes + 4 && unread.length >= typeBytes + unread.readInt32BE(typeBytes)) {
        if (typeBytes && "QE".includes(unread.toString("latin1", 0, 1))) statements += 1;
        unread = unread.subarray(typeBytes + unread.readInt32BE(typeBytes));
        typeBytes = 1;
      }
    });
  });
  await new Promise<void>((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = new URL(databaseUrl);
  url.host = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  // It reads the messages, so they must not be encrypted.
  url.searchParams.set("sslmode", "disable");
  return {
    url: url.href,
    statements: () => statements,
    ports: () => [...upstreams].map((socket) => socket.localPort ?? 0),
    close(): void {
      server.close();
      upstreams.forEach((socket) => socket.destroy());
    },
  };
}
