import { createHash, timingSafeEqual } from "node:crypto";
import { once } from "node:events";
import { createServer, type AddressInfo, type Socket } from "node:net";
import type { PGlite } from "@electric-sql/pglite";
import { messageOf } from "../../model/errors";
import type { Service } from "../../runtime/service";
import { Backend, type Settings } from "./backend";
import { Client } from "./client";
import { Multiplexer } from "./multiplexer";
import { bodyOf, fatal, int32, message, sizeOfFirst, split, stringAt, typeOf } from "./wire";

export interface ServeOptions {
  port: number;
  password: string;
  /** How long a silent client may keep its transaction open while others wait. */
  patienceMs?: number;
}

// PGlite has no autovacuum.
const VACUUM_EVERY_MS = 60_000;
const MAX_BYTES_BEFORE_PASSWORD = 10_000;
const ENCRYPTION_REQUESTS = [80877103, 80877104];
const PROTOCOL_3 = 3;
const REPORTED = [
  "server_version",
  "client_encoding",
  "DateStyle",
  "integer_datetimes",
  "standard_conforming_strings",
];

const digest = (text: string): Buffer => createHash("sha256").update(text).digest();

function settingsIn(startup: Buffer): Settings {
  const words = startup.toString("utf8", 4).split("\0");
  const settings: Settings = {};
  for (let at = 0; words[at]; at += 2) settings[words[at] ?? ""] = words[at + 1] ?? "";
  for (const name of ["user", "database", "options", "replication"]) delete settings[name];
  return settings;
}

/** Serves PGlite on loopback to any number of PostgreSQL clients. */
export async function servePglite(
  database: PGlite,
  { port, password, patienceMs = 5000 }: ServeOptions,
): Promise<Service & { port: number }> {
  const backend = new Backend(database);
  const multiplexer = new Multiplexer(backend, patienceMs);
  const welcome = Buffer.concat([
    message("R", int32(0)),
    ...REPORTED.map((name) => message("S", name, backend.ask(`show ${name}`) ?? "")),
    message("K", int32(0), int32(0)),
    message("Z", Buffer.from("I")),
  ]);
  let count = 0;

  function accept(socket: Socket): void {
    let settings: Settings | undefined;
    let client: Client | undefined;
    // The first message has no type byte. It is lent one, so that all are read alike.
    const untyped = Buffer.from([0]);
    let chunks: Buffer[] = [untyped];
    let [have, need] = [1, 0];

    function greet(sent: Buffer): void {
      const body = bodyOf(sent);
      if (settings) {
        if (typeOf(sent) !== "p" || !timingSafeEqual(digest(stringAt(body, 0)[0]), digest(password)))
          return void socket.end(fatal("28P01", "password authentication failed"));
        client = new Client(socket, ++count, settings);
        multiplexer.join(client);
        socket.write(welcome);
      } else if (ENCRYPTION_REQUESTS.includes(body.readUInt32BE())) {
        chunks.unshift(untyped);
        socket.write("N");
      } else if (body.readUInt16BE() === PROTOCOL_3) {
        settings = settingsIn(body);
        socket.write(message("R", int32(3)));
      } else {
        // A request to cancel. Nothing can interrupt PGlite.
        socket.end();
      }
    }

    function read(chunk: Buffer): void {
      chunks.push(chunk);
      have += chunk.length;
      if (!client && have > MAX_BYTES_BEFORE_PASSWORD) throw new Error("the first messages are too long");
      if (have < need) return;
      const { messages, rest } = split(Buffer.concat(chunks));
      [chunks, have, need] = [[rest], rest.length, sizeOfFirst(rest) ?? 0];
      for (const sent of messages) {
        if (socket.writableEnded) break;
        if (typeOf(sent) === "X") socket.end();
        else if (client) client.receive(sent);
        else greet(sent);
      }
      if (client) multiplexer.serve(client);
    }

    socket.on("data", (chunk: Buffer) => {
      try {
        if (!socket.writableEnded) read(chunk);
      } catch (error) {
        socket.end(fatal("08P01", messageOf(error)));
        if (client) multiplexer.leave(client);
      }
    });
    socket.on("error", () => {}).on("close", () => client && multiplexer.leave(client));
  }

  const server = createServer({ noDelay: true }, accept);
  await once(server.listen(port, "127.0.0.1"), "listening");
  const vacuum = (): void => {
    backend.adopt({});
    backend.ask("vacuum analyze");
  };
  const timer = setInterval(() => multiplexer.whenFree(vacuum), VACUUM_EVERY_MS);
  return {
    port: (server.address() as AddressInfo).port,
    async stop(): Promise<void> {
      clearInterval(timer);
      server.close();
      multiplexer.closeAll();
    },
  };
}
