import { execFile } from "node:child_process";
import { copyFileSync, mkdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { connect, type Sql } from "../../db/connection";
import { clusterIn, type Cluster } from "../../lib/local-db/cluster";
import { createCluster } from "../../lib/local-db/create-cluster";
import { urlFile } from "../../lib/local-db/find-url";
import { signalServer } from "../../lib/local-db/server";
import { findTool } from "../../lib/test-support/postgres-tools";
import { untilGone } from "../../lib/test-support/processes";
import { startWithSteppingClock, stepClock } from "../../lib/test-support/stepping-clock";
import { canMount, fillDisk, moveToSmallDisk, unmount } from "../../lib/test-support/tmpfs";
import { until } from "../../lib/test-support/until";

// The faults end processes and never the host, so what was written stays without fsync. Commits are synchronous.
const SETTINGS = { fsync: "off", wal_keep_size: "256MB", wal_retrieve_retry_interval: "100ms" };

interface Server {
  cluster: Cluster;
  url: string;
}

async function on<T>({ url }: Server, work: (sql: Sql) => Promise<T>): Promise<T> {
  const sql = connect(url, { name: "chaos", max: 1 });
  return work(sql).finally(() => sql.end({ timeout: 0 }));
}

/** PostgreSQL's immediate stop: no checkpoint, and no goodbye to any client. */
async function crash(cluster: Cluster): Promise<void> {
  const pid = signalServer(cluster, "SIGQUIT");
  if (pid) await untilGone([pid]);
}

const tablesOf = ({ data }: Cluster): string => join(data, "base");

async function startNew(cluster: Cluster): Promise<Server> {
  if (canMount()) moveToSmallDisk(tablesOf(cluster));
  return { cluster, url: await startWithSteppingClock(cluster, SETTINGS) };
}

/** A primary with a synchronous streaming replica. */
export class ReplicatedPostgres {
  private readonly folder: string;
  private primary!: Server;
  private replica: Server | undefined;
  private readonly clusters: Cluster[] = [];

  constructor(folder: string) {
    this.folder = folder;
  }

  get replicaUrl(): string {
    if (!this.replica) throw new Error("There is no replica");
    return this.replica.url;
  }

  get url(): string {
    return this.primary.url;
  }

  async start(): Promise<void> {
    // The servers are in sessions of their own, and would outlive a run that ends abruptly.
    process.once("exit", () => {
      for (const each of this.clusters) signalServer(each, "SIGQUIT");
      for (const each of this.clusters) unmount(tablesOf(each));
    });
    const cluster = this.newCluster();
    await createCluster(cluster, { durable: false });
    this.primary = await startNew(cluster);
    await this.addReplica();
  }

  stepClock(seconds: number): void {
    stepClock(this.primary.cluster, seconds);
  }

  /** Fills the disk of the primary's tables, and returns the function that frees it. A full WAL disk is a crash. */
  fillDisk(): () => void {
    return fillDisk(tablesOf(this.primary.cluster));
  }

  crashPrimary(): Promise<void> {
    return crash(this.primary.cluster);
  }

  async restartPrimary(): Promise<void> {
    this.primary.url = await startWithSteppingClock(this.primary.cluster, SETTINGS);
    await this.untilSynchronous();
  }

  /** After `crashPrimary`. The new primary commits alone until `addReplica`. */
  async promoteReplica(): Promise<void> {
    if (!this.replica) throw new Error("There is no replica to promote");
    await on(this.replica, (sql) => sql`select pg_promote()`);
    unmount(tablesOf(this.primary.cluster));
    rmSync(this.primary.cluster.folder, { recursive: true });
    [this.primary, this.replica] = [this.replica, undefined];
  }

  async addReplica(): Promise<void> {
    const cluster = this.newCluster();
    const program = findTool("pg_basebackup");
    const flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"];
    await promisify(execFile)(program, [`--dbname=${this.url}`, `--pgdata=${cluster.data}`, ...flags]);
    copyFileSync(urlFile(this.primary.cluster.folder), urlFile(cluster.folder));
    this.replica = await startNew(cluster);
    // Only now, so that the replica's copy of the settings does not have it wait for a replica of its own.
    await on(this.primary, async (sql) => {
      await sql`alter system set synchronous_standby_names = '*'`;
      await sql`select pg_reload_conf()`;
    });
    await this.untilSynchronous();
  }

  async stop(): Promise<void> {
    await Promise.all(this.clusters.map(crash));
    for (const each of this.clusters) unmount(tablesOf(each));
  }

  private untilSynchronous(): Promise<unknown> {
    return on(this.primary, async (sql) => {
      const caughtUp = async (): Promise<unknown> =>
        (await sql`select from pg_stat_replication where sync_state = 'sync' and state = 'streaming'`)[0];
      await until("the replica is synchronous", caughtUp, 120_000);
    });
  }

  private newCluster(): Cluster {
    const cluster = clusterIn(join(this.folder, `postgres-${this.clusters.length + 1}`));
    this.clusters.push(cluster);
    mkdirSync(cluster.folder, { recursive: true });
    return cluster;
  }
}
