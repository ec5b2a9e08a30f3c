import { chmodSync } from "node:fs";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { createClient } from "../../lib/client/create-client";
import { createTestDatabase } from "../../lib/test-support/database";
import { createProject } from "../../lib/test-support/project";
import { connect } from "../connection";

let db;
beforeAll(async () => void (db = await createTestDatabase()));
afterAll(() => db.drop());

async function enqueueAt(databaseUrl: string) {
  const box = createClient({ databaseUrl });
  onTestFinished(box.close);
  return (await box.getJob(await box.enqueue("echo", { at: "home" }))).payload;
}

test.each([
  [
    "Prisma",
    "schema=public&connection_limit=5&pool_timeout=2&socket_timeout=3&connect_timeout=10&sslaccept=accept_invalid_certs",
  ],
  ["Prisma behind a pooler", "pgbouncer=true&statement_cache_size=0&max_idle_connection_lifetime=60"],
  [
    "Supabase",
    "pgbouncer=true&connection_limit=1&supa=base-pooler.x&workaround=supabase-pooler.vercel&pool_mode=transaction",
  ],
  [
    "libpq's sockets",
    "keepalives=1&keepalives_idle=30&keepalives_interval=5&keepalives_count=3&tcp_user_timeout=9000",
  ],
  [
    "libpq's choice of host",
    "target_session_attrs=any&load_balance_hosts=disable&replication=false&min_protocol_version=3.0",
  ],
  [
    "libpq's TLS",
    "sslmode=prefer&sslcompression=0&sslsni=1&ssl_min_protocol_version=TLSv1.2&sslcertmode=allow&sslcert=&requiressl=0",
  ],
  [
    "libpq's others",
    "gssencmode=disable&krbsrvname=postgres&channel_binding=prefer&client_encoding=LATIN1&fallback_application_name=a",
  ],
])("the parameters of %s work as pasted", async (_, query) => {
  expect(await enqueueAt(`${db.url}?${query}`)).toEqual({ at: "home" });
});

test("hostaddr is where it connects, and passfile has the password", async () => {
  const url = new URL(db.url);
  const folder = createProject({ passwords: `*:*:*:*:${decodeURIComponent(url.password)}` });
  chmodSync(folder.path("passwords"), 0o600);
  const search = `?hostaddr=${url.hostname}&passfile=${folder.path("passwords")}`;
  expect(await enqueueAt(Object.assign(url, { hostname: "localhost", password: "", search }).href)).toEqual({
    at: "home",
  });
});

test("a host among the parameters keeps the port that the URL names", async () => {
  const url = new URL(db.url);
  const search = `?host=${url.hostname}`;
  expect(await enqueueAt(Object.assign(url, { hostname: "localhost", search }).href)).toEqual({ at: "home" });
});

test.each([
  ["sslmode=verify_full", /sslmode.*expected one of/],
  ["sslmode=require", /does not support SSL/],
  ["requiressl=1", /does not support SSL/],
  ["sslaccept=strict", /does not support SSL/],
  ["channel_binding=require", /channel_binding is require/],
  ["require_auth=gss", /requirement "gss" failed/],
  ["gssencmode=require", /gssencmode .* not supported/],
  ["requirepeer=postgres", /requirepeer .* not supported/],
  ["sslcrldir=revoked", /sslcrldir .* not supported/],
  ["sslcertmode=require", /sslcertmode .* not supported/],
  ["service=main", /service .* not supported/],
  ["target_session_attrs=standby", /needs the primary/],
  ["connect_timeout=soon", /connect_timeout.*seconds/],
  ["sslmod=require", /sslmod\b/],
])("%s is refused, by name", async (query, cause) => {
  await expect(enqueueAt(`${db.url}?${query}`)).rejects.toThrow(cause);
});

test("the URL's settings reach the application's SQL, and cannot undo the engine's", async () => {
  const query =
    "schema=Shop&options=-c%20statement_timeout%3D7s%20--work-mem%3D9MB&DateStyle=German&application_name=mine";
  async function seenBy(runs) {
    const sql = connect(`${db.url}?${query}`, { name: "test", max: 1, runs });
    const names = ["search_path", "work_mem", "statement_timeout", "datestyle", "application_name"];
    const rows = await sql`select current_setting(name) as value from unnest(${names}::text[]) as name`;
    await sql.end();
    return rows.map((row) => row.value);
  }
  expect(await seenBy("application")).toEqual(['"Shop", public', "9MB", "7s", "ISO, DMY", "signalbox test"]);
  expect(await seenBy("engine")).toEqual(['"Shop", public', "9MB", "0", "ISO, DMY", "signalbox test"]);
});
