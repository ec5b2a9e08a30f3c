import { existsSync } from "node:fs";
import { freePort } from "../runtime/ports";
import { spawnProcess } from "./processes";
import { createProject } from "./project";

export interface PgBouncer {
  /** The server's URL, with the pooler's address in it. */
  url: string;
  stop(): Promise<void>;
}

/** PgBouncer in transaction mode, which lends its server connections in turn. */
export async function startPgBouncer(serverUrl: string, poolSize = 8): Promise<PgBouncer> {
  const { hostname, port, username, password } = new URL(serverUrl);
  const own = await freePort();
  const folder = createProject();
  folder.write({
    "pgbouncer.ini": `[databases]
* = host=${hostname} port=${port || 5432} user=${username} ${password && `password=${password}`}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = ${own}
unix_socket_dir =
auth_type = any
pool_mode = transaction
default_pool_size = ${poolSize}
server_round_robin = 1
server_login_retry = 1
${process.getuid?.() === 0 ? "user = nobody" : ""}`,
  });
  // Debian keeps it off an ordinary user's PATH.
  const program = existsSync("/usr/sbin/pgbouncer") ? "/usr/sbin/pgbouncer" : "pgbouncer";
  const bouncer = spawnProcess(program, [folder.path("pgbouncer.ini")]);
  await bouncer.waitForOutput(/process up/);
  return {
    url: Object.assign(new URL(serverUrl), { hostname: "127.0.0.1", port: own }).href,
    stop: async () => void (await bouncer.kill()),
  };
}
