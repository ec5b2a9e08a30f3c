// @module-tag slow
import { PGlite } from "@electric-sql/pglite";
import { once } from "node:events";
import { connect as connectSocket } from "node:net";
import pg from "pg";
import postgres from "postgres";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { until } from "../../test-support/until";
import { servePglite } from "./serve";

let database, server;
const opened = [];
const url = (password = "secret") => `postgres://signalbox:${password}@127.0.0.1:${server.port}/postgres`;
function client(options = {}, password) {
  opened.push(postgres(url(password), { max: 1, onnotice() {}, ...options }));
  return opened.at(-1);
}

beforeAll(async () => {
  database = await PGlite.create();
  await database.exec("create table note (n integer primary key)");
  server = await servePglite(database, { port: 0, password: "secret", patienceMs: 1500 });
});
afterEach(() => Promise.all(opened.splice(0).map((sql) => sql.end({ timeout: 0 }))));
afterAll(async () => {
  await server.stop();
  await database.close();
});

test("many connections each get their own answers, errors and transactions", async () => {
  const sql = client({ max: 8 });
  const results = await Promise.all(
    Array.from({ length: 120 }, (_, n) => {
      if (n % 3 === 0) return sql`select ${n}::integer as n`.then(([row]) => row.n);
      if (n % 3 === 1) return sql`select 1 / ${0}::integer`.catch((error) => error.code);
      const work = async (tx) => {
        await tx`insert into note values (${n})`;
        if (n % 2) await tx`select from absent`;
        return n;
      };
      return sql.begin(work).catch((error) => error.code);
    }),
  );
  expect(results).toEqual(results.map((_, n) => [n, "22012", n % 2 ? "42P01" : n][n % 3]));
  expect(await sql`delete from note`).toMatchObject({ count: 20 });
});

test("two clients may give one name to different statements, and they go with their client", async () => {
  const pair = [new pg.Client(url()), new pg.Client(url())];
  await Promise.all(pair.map((each) => each.connect()));
  for (const n of [0, 1, 0, 1]) {
    expect((await pair[n].query({ name: "same", text: `select ${n} as n` })).rows).toEqual([{ n }]);
  }
  await Promise.all(pair.map((each) => each.end()));
  const sql = client();
  await until(
    "they are closed",
    async () => !(await sql`select from pg_prepared_statements where name ~ 'same'`)[0],
  );
});

test("settings stay with the client that made them", async () => {
  const [one, other] = [client({ connection: { application_name: "it's \\ one" } }), client()];
  await one`set work_mem = '7MB'`;
  const read = (sql) => sql`select current_setting('application_name'), current_setting('work_mem')`.values();
  expect((await read(other))[0]).toEqual(["postgres.js", "4MB"]);
  expect((await read(one))[0]).toEqual(["it's \\ one", "7MB"]);
});

test("a notification reaches those who listen to its channel, after the commit", async () => {
  const heard = [];
  const listener = (name) =>
    client({ onnotify: (channel, text) => heard.push(`${name} ${channel} ${text}`) });
  const [stays, leaves, sql] = [listener("stays"), listener("leaves"), client()];
  await Promise.all([stays`listen "A b"`, leaves`listen "A b"`, leaves`LISTEN Other`]);
  await leaves`unlisten "A b"`;
  await sql.begin((tx) => tx`select pg_notify('A b', 'undone')`.then(() => Promise.reject())).catch(() => {});
  await sql`select pg_notify('A b', 'one'), pg_notify('other', 'two')`;
  await Promise.all([stays`select`, leaves`select`]);
  expect(heard.sort()).toEqual(["leaves other two", "stays A b one"]);
});

test("a transaction is undone when its client goes, or idles while others wait", async () => {
  const [gone, idle, sql] = [client(), client(), client()];
  await gone`begin; insert into note values (1)`.simple();
  await gone.end({ timeout: 0 });
  await idle`begin; insert into note values (2)`.simple();
  expect(await sql`select from note`).toHaveLength(0);
});

test("a large value passes whole", async () => {
  const text = "é".repeat(3_000_000);
  expect((await client()`select ${text}::text as text`)[0].text === text).toBe(true);
});

test("a wrong password, COPY FROM STDIN and garbage are refused, and the others go on", async () => {
  await expect(client({}, "wrong")`select`).rejects.toMatchObject({ code: "28P01" });
  await expect(client().unsafe("copy note from stdin")).rejects.toMatchObject({ code: "0A000" });
  const socket = connectSocket(server.port, "127.0.0.1").resume();
  socket.write("GET / HTTP/1.1\r\n".repeat(1000));
  await once(socket, "close");
  expect(await client()`select 1 as n`).toEqual([{ n: 1 }]);
});
