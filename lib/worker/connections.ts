import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import postgres from "postgres";
import { connect, type Sql } from "../../db/connection";
import { renew, renewablePool } from "../../db/renewable-pool";
import type { WorkerSetup } from "../model/worker-protocol";
import { report } from "./report";

const CONNECT_MS = 10_000;

interface Client {
  sql: Sql;
  users: number;
  /** To be closed as soon as no job uses it. */
  unwanted: boolean;
}

/**
 * A worker's connections. `ctx.sql` has a pool for each `application_name`, whose every connection needs a permit
 * from the node, which keeps all of its workers within one budget.
 */
export class Connections {
  private readonly clients = new Map<string, Client>();
  private readonly waiting: (() => void)[] = [];
  private readonly sockets = new Set<Socket>();
  private readonly setup: WorkerSetup;
  private writes: Sql | undefined;

  constructor(setup: WorkerSetup) {
    this.setup = setup;
  }

  acquire(applicationName: string): Sql {
    const client = this.clients.get(applicationName) ?? {
      sql: this.open(applicationName),
      users: 0,
      unwanted: false,
    };
    this.clients.set(applicationName, client);
    client.users += 1;
    return client.sql;
  }

  release(applicationName: string): void {
    const client = this.clients.get(applicationName);
    if (client) client.users -= 1;
    this.closeUnwanted();
  }

  /** A semaphore has a connection of its own, outside the budget. It is named for a kill. */
  forWrites(): Sql {
    return (this.writes ??= renewablePool(() => {
      const sql = connect(this.setup.databaseUrl, { name: "write", max: 1 });
      sql.options.connection.application_name = this.setup.backend;
      return sql;
    }));
  }

  /** Drops every connection without a word to the server. The next query opens another. */
  reconnect(): void {
    for (const socket of this.sockets) socket.destroy();
    if (this.writes) renew(this.writes);
  }

  permit(): void {
    this.waiting.shift()?.();
  }

  trim(): void {
    for (const client of this.clients.values()) client.unwanted = true;
    this.closeUnwanted();
  }

  private closeUnwanted(): void {
    for (const [name, client] of this.clients) {
      if (!client.unwanted || client.users > 0) continue;
      this.clients.delete(name);
      void client.sql.end();
    }
  }

  private open(applicationName: string): Sql {
    const options = {
      // Two, so that a query beside an open transaction does not wait for ever.
      max: this.setup.jobsPerWorker > 1 ? 6 : 2,
      idle_timeout: 5,
      max_lifetime: 300,
      // The wait for a permit is no failure to connect.
      connect_timeout: 0,
      backoff: (): number => 0.25,
      onnotice: (): void => {},
      connection: { application_name: applicationName },
      socket: ({ path }: { path?: string | false }, host: string, port: number): Promise<Socket> =>
        this.openSocket(path ? { path } : { host, port }),
    };
    const sql = postgres(this.setup.databaseUrl, options as postgres.Options<never>);
    // A URL's own application_name would win, and hide these connections from a kill.
    sql.options.connection.application_name = applicationName;
    return sql;
  }

  private async openSocket(target: { path: string } | { host: string; port: number }): Promise<Socket> {
    report({ type: "connect" });
    await new Promise<void>((resolve) => this.waiting.push(resolve));
    const socket = createConnection(target).setNoDelay(true);
    socket.once("close", () => {
      this.sockets.delete(socket);
      report({ type: "disconnect" });
    });
    const timer = setTimeout(
      () => socket.destroy(new Error("The database did not accept a connection in time")),
      CONNECT_MS,
    );
    await once(socket, "connect").finally(() => clearTimeout(timer));
    this.sockets.add(socket);
    return socket;
  }
}
