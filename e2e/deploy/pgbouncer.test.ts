// @module-tag slow
import { existsSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../db/connection";
import { freePort } from "../../lib/runtime/ports";
import { createTestDatabase } from "../../lib/testing/database";
import { spawnProcess } from "../../lib/testing/processes";
import { createProject } from "../../lib/testing/project";
import { EXERCISE_SCHEMA } from "../support/exercise";
import { exerciseAt } from "../support/exercise-at";

async function startPgBouncer(serverUrl: string): Promise<string> {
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
default_pool_size = 8
server_round_robin = 1
${process.getuid?.() === 0 ? "user = nobody" : ""}`,
  });
  // Debian keeps it off an ordinary user's PATH.
  const program = existsSync("/usr/sbin/pgbouncer") ? "/usr/sbin/pgbouncer" : "pgbouncer";
  const bouncer = spawnProcess(program, [folder.path("pgbouncer.ini")]);
  onTestFinished(async () => void (await bouncer.kill()));
  await bouncer.waitForOutput(/process up/);
  return Object.assign(new URL(serverUrl), { hostname: "127.0.0.1", port: own }).href;
}

test("every feature works behind PgBouncer in transaction mode, with a plain URL", async () => {
  const db = await createTestDatabase({ empty: true });
  onTestFinished(db.drop);
  await db.sql.unsafe(EXERCISE_SCHEMA);
  const url = await startPgBouncer(db.url);
  await exerciseAt(url, db.sql);

  // The pooler does what makes this hard: one client's statements go to several server connections.
  const client = connect(url, { name: "test", max: 1 });
  const pids = new Set();
  for (let turn = 0; turn < 4; turn++)
    pids.add((await client.unsafe("select pg_backend_pid() as pid"))[0].pid);
  await client.end();
  expect(pids.size).toBeGreaterThan(1);
});
