import { once } from "node:events";
import { createConnection, type Socket } from "node:net";
import { connect } from "../../../db/connection";
import { openPool } from "../../../db/session/open-pool";
import type { WorkerSetup } from "../protocol/worker-protocol";
import { bareOf, type OpenClient } from "./sql/session";
import { SessionPool } from "./sql/session-pool";
import { tellNode } from "./tell-node";

const CONNECT_MS = 10_000;

async function openSocket({ path }: { path?: string | false }, host: string, port: number): Promise<Socket> {
  const socket = createConnection(path ? { path } : { host, port }).setNoDelay(true);
  const timer = setTimeout(
    () => socket.destroy(new Error("The database did not accept a connection in time")),
    CONNECT_MS,
  );
  await once(socket, "connect").finally(() => clearTimeout(timer));
  return socket;
}

/** The pool decides when a connection closes, since a job may have state on it. */
const KEPT_OPEN = { max: 1, idle_timeout: 0, max_lifetime: 0 };

/**
 * A worker's connections. `ctx.sql` has a pool for each `application_name`, whose every connection needs a permit
 * from the node, which keeps all of its workers within one budget.
 */
export class Connections {
  private readonly pools = new Map<string, SessionPool>();
  private readonly waiting: (() => void)[] = [];
  private foreground: SessionPool | undefined;

  constructor(private readonly setup: WorkerSetup) {}

  forJobs(applicationName: string): SessionPool {
    const open: OpenClient = (onclose) =>
      openPool(this.setup.databaseUrl, "application", applicationName, {
        ...KEPT_OPEN,
        // A job waits for a server that has no connection to spare.
        connect_timeout: 0,
        socket: openSocket,
        onclose,
      });
    const pool =
      this.pools.get(applicationName) ??
      new SessionPool({
        open,
        // Two, so that a query beside an open transaction does not wait for ever.
        max: this.setup.jobsPerWorker > 1 ? 6 : 2,
        shared: this.setup.jobsPerWorker > 1,
        idleMs: 5000,
        permit: () => this.askPermit(),
        onStarved: () => tellNode({ type: "starved" }),
      });
    this.pools.set(applicationName, pool);
    return pool;
  }

  /** A worker of the foreground pool has a connection of its own, outside the budget. It is named for a kill. */
  forForeground(): SessionPool {
    const { databaseUrl, backend: applicationName } = this.setup;
    const open: OpenClient = (onClose) => {
      const sql = connect(databaseUrl, {
        name: "write",
        max: 1,
        runs: "application",
        applicationName,
        onClose,
      });
      Object.assign(bareOf(sql).options, KEPT_OPEN);
      return sql;
    };
    return (this.foreground ??= new SessionPool({
      open,
      max: 1,
      idleMs: 30_000,
      permit: async () => () => {},
    }));
  }

  /** Drops every connection without a word to the server. The next query opens another. */
  reconnect(): void {
    for (const pool of [...this.pools.values(), this.foreground]) pool?.drop();
  }

  permit(): void {
    this.waiting.shift()?.();
  }

  trim(): void {
    for (const pool of this.pools.values()) pool.trim();
  }

  private async askPermit(): Promise<() => void> {
    tellNode({ type: "connect" });
    await new Promise<void>((resolve) => this.waiting.push(resolve));
    return () => tellNode({ type: "disconnect" });
  }
}
