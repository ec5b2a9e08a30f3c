import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { startOwnServer, type OwnServer } from "../../lib/test-support/own-server";
import { until } from "../../lib/test-support/until";
import type { Sql } from "../connection";
import { connectUnprobed } from "./probe";

const DAY = new Date("2030-02-03T00:00:00Z");

let server: OwnServer;
beforeAll(async () => void (server = await startOwnServer()));
afterAll(() => server.stop());

function open(url: string) {
  const pool = connectUnprobed(url, { name: "probed", max: 2 });
  onTestFinished(() => pool.sql.end({ timeout: 0 }));
  return pool;
}

const read = async (sql: Sql) =>
  (await sql`select pg_backend_pid() as pid, '2030-02-03T00:00Z'::timestamptz as day`)[0];

/** Keeps the server's answers from the second connection until it is told to carry them. */
async function startGate(serverUrl: URL) {
  const held: (() => void)[] = [];
  let count = 0;
  const gate = createServer((client) => {
    const upstream = connect(Number(serverUrl.port), serverUrl.hostname).on("error", () => {});
    client.on("error", () => {}).pipe(upstream);
    if (++count !== 2) upstream.pipe(client);
    else client.once("data", () => held.push(() => upstream.pipe(client)));
  });
  await once(gate.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void gate.close());
  const { port } = gate.address() as AddressInfo;
  return { held, url: Object.assign(new URL(serverUrl), { port, search: "sslmode=disable" }).href };
}

test("a connection that was still opening during the probe reads dates rightly too", async () => {
  await server.sql`create database odd`;
  await server.sql`alter database odd set datestyle = 'SQL, DMY'`;
  const gate = await startGate(Object.assign(new URL(server.url), { pathname: "odd" }));
  const { sql, probe } = open(gate.url);
  await Promise.all([read(sql), read(sql), read(sql)]);
  const letThrough = await until("a second connection is opening", () => gate.held[0]);
  await probe();
  letThrough();

  const days = new Map<number, Date>();
  await until("both have answered", async () => {
    for (const { pid, day } of await Promise.all([read(sql), read(sql)])) days.set(pid, day);
    return days.size === 2;
  });
  expect([...days.values()]).toEqual([DAY, DAY]);
});

test("a change of the server's default does not reach the connection that probed it", async () => {
  const { sql, probe } = open(server.url);
  await probe();
  await server.sql`alter system set datestyle = 'SQL, DMY'`;
  await server.sql`alter system set work_mem = '9MB'`;
  await server.sql`select pg_reload_conf()`;
  await until("it has reloaded", async () => (await sql`show work_mem`)[0].work_mem === "9MB");
  expect((await read(sql)).day).toEqual(DAY);
});
