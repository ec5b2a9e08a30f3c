import { execFile } from "node:child_process";
import { chmodSync, copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { connect, type Sql } from "../../db/connection";
import { accountFor, handOver } from "../local-db/account";
import { clusterIn, SUPERUSER, type Cluster } from "../local-db/cluster";
import { createCluster } from "../local-db/create-cluster";
import { urlFile } from "../local-db/find-url";
import { startServer, stopServer } from "../local-db/server";
import { findTool } from "./postgres-tools";
import { moveToSmallDisk, unmount } from "./tmpfs";

const run = promisify(execFile);

/** A PostgreSQL apart from the one that the tests share, for what concerns a whole server. */
export interface OwnServer {
  url: string;
  sql: Sql;
  /** The folder of its tables. */
  tables: string;
  /** A streaming replica of it. */
  standby(): Promise<OwnServer>;
  /** Stops it, and moves its databases to a new server by `pg_upgrade`. */
  upgrade(): Promise<OwnServer>;
  stop(): Promise<void>;
}

function newCluster(): Cluster {
  // Not in the tests' own folder, which is closed to the account that PostgreSQL runs as under root.
  const folder = mkdtempSync(join(tmpdir(), "signalbox-server-"));
  chmodSync(folder, 0o755);
  return clusterIn(folder);
}

async function start(cluster: Cluster, onSmallDisk = false): Promise<OwnServer> {
  const tables = join(cluster.data, "base");
  if (onSmallDisk) moveToSmallDisk(tables);
  const url = await startServer(cluster, { fsync: "off" });
  const sql = connect(url, { name: "test", max: 2 });
  const halt = (): Promise<void> => sql.end({ timeout: 0 }).then(() => stopServer(cluster));
  return {
    url,
    sql,
    tables,
    async standby(): Promise<OwnServer> {
      const copy = newCluster();
      const flags = ["--write-recovery-conf", "--checkpoint=fast", "--no-sync", "--no-manifest"];
      await run(findTool("pg_basebackup"), [`--dbname=${url}`, `--pgdata=${copy.data}`, ...flags]);
      copyFileSync(urlFile(cluster.folder), urlFile(copy.folder));
      return start(copy);
    },
    async upgrade(): Promise<OwnServer> {
      const next = newCluster();
      const [account, work] = [accountFor(cluster.data), join(next.folder, "work")];
      await Promise.all([createCluster(next, { durable: false }), halt()]);
      mkdirSync(work);
      handOver(work, account);
      // The two servers have different passwords until it is over, so it reaches both by a socket that asks for none.
      const trust = `-c hba_file=${join(next.folder, "hba.conf")}`;
      writeFileSync(join(next.folder, "hba.conf"), "local all all trust\n", { mode: 0o644 });
      const programs = dirname(findTool("pg_upgrade"));
      const args = ["-b", programs, "-B", programs, "-d", cluster.data, "-D", next.data, "-U", SUPERUSER];
      await run(findTool("pg_upgrade"), [...args, "-o", trust, "-O", trust], { cwd: work, ...account });
      copyFileSync(urlFile(cluster.folder), urlFile(next.folder));
      return start(next);
    },
    async stop(): Promise<void> {
      await halt();
      if (onSmallDisk) unmount(tables);
      rmSync(cluster.folder, { recursive: true, force: true });
    },
  };
}

export async function startOwnServer({ onSmallDisk = false } = {}): Promise<OwnServer> {
  const cluster = newCluster();
  await createCluster(cluster, { durable: false });
  return start(cluster, onSmallDisk);
}
