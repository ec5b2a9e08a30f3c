// @module-tag slow
// A database as a cloud provider gives one: TLS only, no superuser, and an application that lives there already.
import { drizzle } from "drizzle-orm/postgres-js";
import { migrate } from "drizzle-orm/postgres-js/migrator";
import { execFileSync } from "node:child_process";
import { chmodSync, chownSync, copyFileSync, statSync, writeFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { connect } from "../../db/connection";
import { connectUnprobed } from "../../db/session/probe";
import { openLocalDatabase } from "../../lib/local-db/local-database";
import { runCli } from "../../lib/test-support/cli";
import { createTestRole } from "../../lib/test-support/database";
import { createProject } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";
import { EXERCISE_SCHEMA } from "../support/exercise";
import { exerciseAt } from "../support/exercise-at";

const folder = createProject();
let server, admin, role;

function makeCertificate(name: string) {
  const flags =
    "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2 -subj /CN=localhost";
  const files = `-addext subjectAltName=DNS:localhost -keyout ${name}.key -out ${name}.crt`;
  execFileSync("openssl", `${flags} ${files}`.split(" "), { cwd: folder.root, stdio: "pipe" });
}

const verified = (url: string, authority = "server", hostname = "localhost") =>
  `${Object.assign(new URL(url), { hostname })}?sslmode=verify-full&sslrootcert=${folder.path(`${authority}.crt`)}`;

beforeAll(async () => {
  server = await openLocalDatabase(folder.path("cluster"), { settings: { fsync: "off" } });
  admin = connect(server.url, { name: "test", max: 1 });
  role = await createTestRole({ sql: admin, url: server.url });
  await admin.unsafe(
    `grant create on database postgres to ${role.name}; grant all on schema public to ${role.name}`,
  );

  ["server", "stranger"].forEach(makeCertificate);
  const data = (name = "") => folder.path(`cluster/data/${name}`);
  for (const name of ["server.key", "server.crt"]) {
    copyFileSync(folder.path(name), data(name));
    chmodSync(data(name), 0o600);
    chownSync(data(name), statSync(data()).uid, statSync(data()).gid);
  }
  const lines = [
    "host all signalbox 127.0.0.1/32 scram-sha-256",
    "hostssl template1 all 127.0.0.1/32 reject",
    "hostnossl template1 all 127.0.0.1/32 scram-sha-256",
    "hostssl all all 127.0.0.1/32 scram-sha-256",
  ];
  writeFileSync(data("pg_hba.conf"), lines.join("\n"));
  await admin`alter system set ssl = on`;
  await admin`select pg_reload_conf()`;
  await until("TLS is on", async () => (await admin`show ssl`)[0].ssl === "on");
});
afterAll(() => admin.end().then(server.stop));

test("every feature works over verified TLS, as a plain role, beside an application's Drizzle migrations", async () => {
  const app = connect(verified(role.url), { name: "application", max: 1 });
  const steps = [EXERCISE_SCHEMA, "alter table ticket add column owner text"];
  async function migrateApp(count: number) {
    const entries = steps.slice(0, count).map((_, idx) => ({ idx, when: idx + 1, tag: `step_${idx}` }));
    const files = Object.fromEntries(entries.map(({ idx, tag }) => [`drizzle/${tag}.sql`, steps[idx]]));
    folder.write({ ...files, "drizzle/meta/_journal.json": JSON.stringify({ entries }) });
    await migrate(drizzle(app), { migrationsFolder: folder.path("drizzle") });
  }
  await migrateApp(1);
  await exerciseAt(verified(role.url), admin, async ({ api, box }) => {
    await migrateApp(2);
    await app`insert into ticket (id, owner) values (2, 'ops')`;
    const [{ id }] = (await api.get("/jobs?rule=Note")).items;
    expect(await box.result(id)).toMatchObject({ new: { id: 2, owner: "ops" } });
  });
  expect(await app`select from drizzle.__drizzle_migrations`).toHaveLength(2);
  await app.end();
});

test("with no sslmode, every connection is encrypted although the server would take plain text", async () => {
  await admin`create database plain`;
  const url = Object.assign(new URL(server.url), { pathname: "plain" }).href;
  const sql = connect(url, { name: "test", max: 1 });
  await sql.unsafe(`revoke create on schema public from public; ${EXERCISE_SCHEMA}`);
  await exerciseAt(url, sql, async ({ box }) => {
    await box.result(await box.enqueue("query", { text: "" }));
    const rows = await sql`
      select application_name as name, ssl from pg_stat_activity join pg_stat_ssl using (pid)
      where datname = 'plain' and backend_type = 'client backend' and state is not null`;
    expect(rows.filter((row) => !row.ssl)).toEqual([]);
    for (const name of [/node/, /lease/, /listener/, /console/, /client/, /^signalbox:/])
      expect(rows.map((row) => row.name)).toContainEqual(expect.stringMatching(name));
  });
  await sql.end();
});

async function isEncrypted(url: string) {
  const { sql, probe } = connectUnprobed(url, { name: "test", max: 1 });
  const probed = await probe().finally(() => sql.end());
  const next = connect(probed, { name: "test", max: 1 });
  return (await next`select ssl from pg_stat_ssl where pid = pg_backend_pid()`.finally(() => next.end()))[0]
    .ssl;
}

test.each([
  ["Neon's", () => "sslmode=require&channel_binding=require"],
  ["Prisma's", () => `host=localhost&sslaccept=strict&sslcert=${folder.path("server.crt")}`],
  ["verify-ca, by any host name", () => `sslmode=verify-ca&sslrootcert=${folder.path("server.crt")}`],
  [
    "hostaddr",
    () => `host=localhost&hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=${folder.path("server.crt")}`,
  ],
])("TLS by the parameters: %s", async (_, query) => {
  expect(await isEncrypted(`${role.url}?${query()}`)).toBe(true);
});

test("where the server admits plain text only, that is used unless TLS is required", async () => {
  const url = Object.assign(new URL(role.url), { pathname: "template1" }).href;
  expect(await isEncrypted(url)).toBe(false);
  await expect(isEncrypted(`${url}?sslmode=require`)).rejects.toThrow(/pg_hba.conf rejects/);
});

test.each([
  [
    "an unknown authority under Prisma's strict",
    () => `${role.url}?sslaccept=strict`,
    /self.signed certificate/,
  ],
  [
    "another authority under require",
    () => `${role.url}?sslmode=require&sslrootcert=${folder.path("stranger.crt")}`,
    /self.signed/,
  ],
  ["no TLS", () => `${role.url}?sslmode=disable`, /no encryption/],
  ["another authority", () => verified(role.url, "stranger"), /self.signed certificate/],
  ["another host name", () => verified(role.url, "server", "127.0.0.1"), /does not match/],
  ["a certificate file that is missing", () => verified(role.url, "absent"), /absent.crt/],
])("%s is refused, with the cause", async (_, url, cause) => {
  const { code, output } = await runCli(["migrate"], { databaseUrl: url() });
  expect([code, output]).toEqual([1, expect.stringMatching(cause)]);
});
