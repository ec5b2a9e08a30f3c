import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { connect, type Sql } from "../../db/connection";
import { packageRoot } from "../../db/package-root";
import {
  spawnConsole,
  spawnWorker,
  type CliOptions,
  type ConsoleProcess,
  type NodeProcess,
} from "../../lib/test-support/cli";
import { stopProcesses, type TestProcess } from "../../lib/test-support/processes";
import { startWebhookReceiver, type WebhookReceiver } from "../../lib/test-support/receivers";
import { startTcpProxy, type TcpProxy } from "../../lib/test-support/tcp-proxy";
import { ReplicatedPostgres } from "./replicated-postgres";

/** A process that can be started again under its name, with a network of its own to the database. */
export interface Member<Process extends TestProcess> {
  name: string;
  proxy: TcpProxy;
  process: Process;
  start(): Promise<void>;
}

/** Three nodes, two consoles, a webhook receiver and a replicated database, all on loopback. */
export interface Rig {
  folder: string;
  leaseMs: number;
  postgres: ReplicatedPostgres;
  nodes: Member<NodeProcess>[];
  consoles: Member<ConsoleProcess>[];
  /** The producers' way to the database. */
  producerProxy: TcpProxy;
  proxies: TcpProxy[];
  receiver: WebhookReceiver;
  /** Straight to the present primary. */
  readonly sql: Sql;
  /** Points everyone at the present primary. */
  followPrimary(): void;
  /** What every process has printed, those that were killed too. */
  output(): string;
  stop(): Promise<void>;
}

const TABLES = `
  create table watched (mark text primary key);
  create table stamped (mark text primary key, stamp boolean not null default false);
  create table filler (n integer);
  create table counter as select 0 as n;
  create table orders (mark text primary key, job_id bigint not null, key text not null, doomed boolean not null, paid boolean not null);
  create index on orders (mark) where not paid;
  create table ledger (mark text not null, entry text not null)`;

export async function startRig(folder: string, leaseMs: number): Promise<Rig> {
  for (const name of ["records", "step-records", "given-records"])
    mkdirSync(join(folder, name), { recursive: true });
  const postgres = new ReplicatedPostgres(folder);
  const receiver = await startWebhookReceiver();
  const proxies: TcpProxy[] = [];
  const started: [name: string, process: TestProcess][] = [];
  const observe = (): Sql => connect(postgres.url, { name: "chaos observer", max: 1 });
  let sql: Sql | undefined;

  async function newProxy(): Promise<TcpProxy> {
    const proxy = await startTcpProxy(postgres.url);
    proxies.push(proxy);
    return proxy;
  }

  async function member<Process extends TestProcess>(
    name: string,
    spawn: (options: CliOptions) => Promise<Process>,
    args: string[],
  ): Promise<Member<Process>> {
    const proxy = await newProxy();
    const env = {
      CHAOS_NODE: name,
      CHAOS_LEASE_MS: String(leaseMs),
      SIGNALBOX_CACHE_DIR: join(folder, "bundles"),
    };
    async function launch(): Promise<Process> {
      const process = await spawn({ databaseUrl: proxy.url, cwd: folder, args, env });
      started.push([name, process]);
      return process;
    }
    const self: Member<Process> = {
      name,
      proxy,
      process: await launch(),
      start: async () => void (self.process = await launch()),
    };
    return self;
  }

  async function stop(): Promise<void> {
    await Promise.all(started.map(([, process]) => process.kill()));
    await stopProcesses();
    await Promise.all([sql?.end({ timeout: 0 }), receiver.stop(), ...proxies.map((proxy) => proxy.close())]);
    await postgres.stop();
  }

  try {
    await postgres.start();
    sql = observe();
    await sql.unsafe(TABLES);
    const config = ["--config", join(packageRoot(), "scripts", "chaos", "signalbox.config.ts")];
    const [nodes, consoles] = await Promise.all([
      Promise.all(["a", "b", "c"].map((name) => member(name, spawnWorker, [...config, "--node", name]))),
      Promise.all(["console-a", "console-b"].map((name) => member(name, spawnConsole, []))),
    ]);
    return {
      folder,
      leaseMs,
      postgres,
      nodes,
      consoles,
      proxies,
      receiver,
      stop,
      producerProxy: await newProxy(),
      get sql(): Sql {
        return (sql ??= observe());
      },
      followPrimary(): void {
        for (const proxy of proxies) proxy.retarget(postgres.url);
        void sql?.end({ timeout: 0 });
        sql = undefined;
      },
      output: () =>
        started.map(([name, process]) => `--- ${name} ${process.pid}\n${process.output()}`).join(""),
    };
  } catch (error) {
    await stop();
    throw error;
  }
}
