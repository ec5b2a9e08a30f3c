import type { Sql } from "../../../db/connection";
import { isPooled } from "../../../db/session/probe";
import type { ConfigData } from "../../model/config/config";
import { burstHasOwnConnection } from "../../model/nodes/pools";
import { FOREGROUND } from "../../model/sync";
import { counted } from "../../model/text/words";
import { remarksOn, type Checks, type Remark } from "../toolkit/checks";

// The ceilings of docs/internals/architecture.md, "Connections".
const PER_NODE = 8;
const PER_CONSOLE = 7;

export interface Fleet {
  nodes: number;
  consoles: number;
}

/** The tightest of the server's, the role's and the database's limits. The last two do not bind a superuser. */
async function readLimit(sql: Sql): Promise<{ most: number; setting: string }> {
  const [limit] = await sql<[{ most: number; setting: string }]>`
    select most, setting from pg_roles r, pg_database d, lateral (values
      (current_setting('max_connections')::int - current_setting('superuser_reserved_connections')::int
         - coalesce(current_setting('reserved_connections', true)::int, 0), 'max_connections, less those reserved'),
      (case when not rolsuper then rolconnlimit end, 'the connection limit of the role'),
      (case when not rolsuper then datconnlimit end, 'the connection limit of the database')) as limits (most, setting)
    where rolname = current_user and datname = current_database() and most >= 0 order by most limit 1`;
  return limit;
}

export async function checkConnections(
  sql: Sql,
  config: ConfigData,
  { nodes, consoles }: Fleet,
  checks: readonly Checks[],
): Promise<Remark[]> {
  const pools = Object.entries(config.pools).filter(([name]) => name !== FOREGROUND);
  const burst = pools.reduce((sum, [name, pool]) => sum + (burstHasOwnConnection(name) ? pool.burst : 0), 0);
  const shared =
    nodes > 0 ? checks.reduce((sum, each) => sum + (each.connections?.(config, nodes) ?? 0), 0) : 0;
  const needed = nodes * (PER_NODE + config.connections + burst) + shared + consoles * PER_CONSOLE;
  const { most, setting } = await readLimit(sql);
  const demand = `${counted(nodes, "node")} and ${counted(consoles, "console")} need up to ${needed} connections`;
  if (isPooled(sql)) {
    const warning = `${demand} to the pooler, whose limits cannot be read from here. Give them a pool of their own.`;
    return remarksOn("connections", { warnings: [warning] });
  }
  if (needed > most) {
    const cure = "Raise that, or lower connections, burst or pools.foreground.workers in the config.";
    return remarksOn("connections", {
      problems: [`${demand}, and the server allows ${most} (${setting}). ${cure}`],
    });
  }
  const warnings = pools
    .filter(([, pool]) => pool.workers > config.connections)
    .map(
      ([name, { workers }]) =>
        `The pool "${name}" has ${workers} workers, and a node gives ctx.sql ${counted(config.connections, "connection")}, so its jobs may wait for one. Set connections to change that.`,
    );
  return remarksOn("connections", { warnings, ok: `${demand}, of ${most}. Your application's are on top` });
}
