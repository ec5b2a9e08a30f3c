// @module-tag slow
// The database's address leads to a standby for a while, as it may in a failover.
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { connect } from "../../db/connection";
import { withParams } from "../../db/session/address";
import { createClient } from "../../lib/client/create-client";
import { readLocalUrl } from "../../lib/local-db/find-url";
import { spawnStart } from "../../lib/test-support/cli";
import { createTestDatabase } from "../../lib/test-support/database";
import { startPgBouncer } from "../../lib/test-support/pgbouncer";
import { createProject } from "../../lib/test-support/project";
import { startTcpProxy } from "../../lib/test-support/tcp-proxy";
import { until } from "../../lib/test-support/until";
import { ReplicatedPostgres } from "../../scripts/chaos/replicated-postgres";

const CONFIG = `export default { lease: "4s", pools: { default: { workers: 1 } }, tasks: [
  { name: "where", retries: 100, backoff: { base: "100ms", factor: 1 },
    run: async (_, ctx) => (await ctx.sql\`select pg_is_in_recovery() as standby\`)[0].standby } ] }`;
const folder = createProject();
const servers = new ReplicatedPostgres(folder.root);
let standbyUrl: string;

beforeAll(async () => {
  await servers.start();
  standbyUrl = readLocalUrl(folder.path("postgres-2"));
});
afterAll(() => servers.stop());

function open(url: string, runs?: "application") {
  const sql = connect(url, { name: "test", max: 1, runs });
  onTestFinished(() => sql.end({ timeout: 0 }));
  return sql;
}

test.each(["directly", "through PgBouncer"])(
  "all that reaches it %s leaves it, although it stays up",
  async (route) => {
    const address = await startTcpProxy(servers.url);
    onTestFinished(address.close);
    const pooler = route === "directly" ? undefined : await startPgBouncer(address.url, 4);
    onTestFinished(() => pooler?.stop());
    const databaseUrl = pooler?.url ?? address.url;
    const app = await spawnStart({ databaseUrl, project: createProject(CONFIG) });
    onTestFinished(async () => void (await app.kill()));
    const box = createClient({ databaseUrl });
    onTestFinished(box.close);
    expect(await box.result(await box.enqueue("where"))).toBe(false);

    const standby = open(standbyUrl);
    const visitors = async () =>
      (await standby`select application_name from pg_stat_activity where backend_type = 'client backend'`)
        .map((row) => row.application_name)
        .filter((name) => name !== "signalbox test");
    address.cut();
    address.retarget(standbyUrl);
    address.restore();
    await until("the client is told", () =>
      box.enqueue("where").then(
        () => false,
        (error) => /read-only/.test(error.message),
      ),
    );
    await until("the console reads there", () => app.api.get("/jobs"));
    const seen = new Set();
    await until("the node is there", async () => {
      for (const name of await visitors()) seen.add(name);
      return seen.has("signalbox lease") && seen.has("signalbox node");
    });

    address.retarget(servers.url);
    const ids = [
      await until("the client writes", () => box.enqueue("where")),
      (await until("the console writes", () => app.api.post("/jobs", { task: "where" }))).id,
    ];
    for (const id of ids)
      expect(await until("it has run", async () => [await box.result(id, { timeout: "5s" })])).toEqual([
        false,
      ]);
    await until("nobody is left on the standby", async () => (await visitors()).length === 0);
  },
);

test("a handler's SQL never runs on it", async () => {
  await expect(open(standbyUrl, "application")`select`).rejects.toThrow(/CONNECTION_DESTROYED/);
});

test("nor does it through PgBouncer, in a statement, a batch or a transaction", async () => {
  const pooler = await startPgBouncer(standbyUrl, 4);
  onTestFinished(pooler.stop);
  const url = withParams(pooler.url, { pgbouncer: "true" });
  for (const use of [
    (sql) => sql`select 1`,
    (sql) => sql.batch([sql`select 1`]),
    (sql) => sql.begin((tx) => tx`select 1`),
    (sql) => sql.begin("read only", (tx) => tx`select 1`),
  ])
    await expect(use(open(url, "application"))).rejects.toMatchObject({ code: "25006" });
  expect(await open(url)`select pg_is_in_recovery() as standby`).toEqual([{ standby: true }]);
});

test("of several hosts, the primary is chosen", async () => {
  const url = standbyUrl.replace(/@([^/]+)/, `@$1,${new URL(servers.url).host}`);
  expect(await open(url)`select pg_is_in_recovery() as standby`).toEqual([{ standby: false }]);
});

test("a connection that was opened while the database was read-only does not stay so", async () => {
  const db = await createTestDatabase();
  onTestFinished(db.drop);
  const name = new URL(db.url).pathname.slice(1);
  await db.sql.unsafe(`alter database ${name} set default_transaction_read_only = on`);
  const box = createClient({ databaseUrl: db.url });
  onTestFinished(box.close);
  await expect(box.enqueue("echo")).rejects.toThrow(/read-only/);
  await db.sql.unsafe(`alter database ${name} reset all`);
  expect(await until("it writes", () => box.enqueue("echo"))).toMatch(/^\d+$/);
});
