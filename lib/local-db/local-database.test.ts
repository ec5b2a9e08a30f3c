import { chmodSync, cpSync, existsSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { connect } from "../../db/connection";
import { descendantsOf, isAlive, spawnProcess, untilGone } from "../test-support/processes";
import { createProject } from "../test-support/project";
import { until } from "../test-support/until";
import { findDatabaseUrl, localDatabaseFolder } from "./find-url";
import { openLocalDatabase } from "./local-database";

// Closed to other users, with spaces and quotes, and longer than the path of a unix socket may be.
const base = `it's a "long" ${"path ".repeat(30)}x`;
const project = createProject({ [`${base}/package.json`]: "{}", [`${base}/src/deep/app.js`]: "" });
chmodSync(project.root, 0o700);
const folder = localDatabaseFolder("database", project.path(base));
const pidFile = join(folder, "data", "postmaster.pid");
const serverPid = () => parseInt(readFileSync(pidFile, "utf8"));

const opened = [];
async function open(where = folder) {
  const database = await openLocalDatabase(where, { settings: { fsync: "off" } });
  opened.push(database);
  return database;
}
async function query(url, text) {
  const sql = connect(url, { name: "test", max: 1 });
  return [...(await sql.unsafe(text).finally(() => sql.end()))];
}

afterEach(async () => {
  vi.unstubAllEnvs();
  for (const database of opened.splice(0)) await database.stop();
});

test("several at once share one server, which stops with the last and keeps its data", async () => {
  const [first, second, third] = await Promise.all([open(), open(), open()]);
  expect([second.url, third.url]).toEqual([first.url, first.url]);
  const pid = serverPid();
  await first.stop();
  await query(first.url, "create schema signalbox; create table kept as select 1 as n");
  await Promise.all([second.stop(), third.stop()]);
  expect(isAlive(pid)).toBe(false);

  const again = await open();
  expect(await query(again.url, "select n from public.kept")).toEqual([{ n: 1 }]);
});

test("it is private: loopback, a password, and no permission loosened", async () => {
  const { url } = await open();
  expect(await query(url, "show listen_addresses")).toEqual([{ listen_addresses: "127.0.0.1" }]);
  await expect(query(url.replace(/:\w+@/, ":wrong@"), "select")).rejects.toThrow(/password authentication/);
  for (const path of [project.root, folder, join(folder, "url")]) expect(statSync(path).mode & 0o077).toBe(0);
});

test("other processes find it from anywhere in the project, unless DATABASE_URL is set", async () => {
  const { url } = await open();
  expect(findDatabaseUrl(project.path(`${base}/src/deep`))).toBe(url);
  expect(findDatabaseUrl(createProject().root)).toBeUndefined();
  vi.stubEnv("DATABASE_URL", "postgres://127.0.0.1/other");
  expect(findDatabaseUrl(project.path(base))).toBe("postgres://127.0.0.1/other");
});

test("a server that is killed comes back, with what was committed", async () => {
  const { url } = await open();
  await query(url, "create table committed as select 1 as n");
  const [pid, backends] = [serverPid(), descendantsOf(serverPid())];
  process.kill(pid, "SIGKILL");
  await untilGone([pid, ...backends]);
  expect(await until("it answers again", () => query(url, "select n from committed"))).toEqual([{ n: 1 }]);
});

test("a stale pid file that names another process neither blocks the start nor harms that process", async () => {
  const first = await open();
  const stale = readFileSync(pidFile, "utf8");
  await first.stop();
  const stranger = spawnProcess("sleep", ["600"]);
  writeFileSync(pidFile, stale.replace(/^\d+/, stranger.pid));

  const second = await open();
  expect(await query(second.url, "select 1 as n")).toEqual([{ n: 1 }]);
  await second.stop();
  expect(isAlive(stranger.pid)).toBe(true);
  await stranger.stop();
});

test("a copy of the folder gets a server and a port of its own", async () => {
  await (await open()).stop();
  const copy = project.path("copy");
  cpSync(folder, copy, { recursive: true });
  chmodSync(join(copy, "data"), 0o700);
  const [original, other] = [await open(), await open(copy)];
  expect(other.url).not.toBe(original.url);
  await other.stop();
  expect(await query(original.url, "select 1 as n")).toEqual([{ n: 1 }]);

  rmSync(join(copy, "data", "global", "pg_control"));
  await expect(open(copy)).rejects.toThrow(/^Cannot start the local database: .*postgres\.log$/);
  writeFileSync(join(copy, "data", "PG_VERSION"), "9\n");
  await expect(open(copy)).rejects.toThrow(/PostgreSQL 9, which wrote the local database, is not/);
});

test("without PostgreSQL's programs, it gives the line that installs them", async () => {
  vi.stubEnv("SIGNALBOX_PG_BIN", project.root);
  await expect(open(project.path("none"))).rejects.toThrow(/Install it with: .*postgresql\S*$/);
  expect(existsSync(project.path("none/data"))).toBe(false);
});
