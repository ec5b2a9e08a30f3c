import { packageRoot } from "../../db/package-root";

export const SESSION_SCHEMA = `
  create schema tenant_a;
  create table note (text text);
  create table tenant_a.note (text text);
  create table account as select generate_series(1, 3) as id, 0 as n;
  create table ticket (id serial primary key, title text);
  create function enter_tenant() returns void language plpgsql as $$ begin
    set search_path = tenant_a; perform pg_advisory_lock(9); create temp table scratch (); listen news;
    execute 'declare held cursor with hold for select 1'; set role pg_monitor;
  end $$`;

/** A handler's body that uses Drizzle, savepoints, `{ tx }`, a cursor and COPY. It returns `[["kept"], ["kept"], "kept"]`. */
export const EVERYDAY_USE = `
  const [db, id] = [drizzle(sql), ctx.job.id];
  const later = (name, tx) => ctx.enqueue("run", {}, { tx, key: id + ":" + name, runAt: new Date("2100-01-01") });
  await db.transaction(async (tx) => {
    await later("kept", tx);
    await tx.transaction(async (inner) => { await later("nested", inner); inner.rollback(); }).catch(() => {});
  });
  await sql.begin(async (tx) => { await later("undone", tx); throw 1; }).catch(() => {});
  const names = "select split_part(key, ':', 2) as name from signalbox.job_key where key like '" + id + ":%'";
  const [seen, chunks] = [[], []];
  for await (const [row] of sql.unsafe(names).cursor()) seen.push(row.name);
  for await (const chunk of await sql.unsafe("copy (" + names + ") to stdout").readable()) chunks.push(chunk);
  return [(await db.execute(names)).map((row) => row.name), seen, chunks.join("").trim()];`;

/** One task, `run`, whose payload is the body of its handler. A ticket's title is that of a sync rule's. */
export const SESSION_CONFIG = `
import { existsSync } from "node:fs";
import { drizzle } from "${packageRoot()}/node_modules/drizzle-orm/postgres-js/index.js";
const AsyncFunction = (async () => {}).constructor;
const gate = async (name) => { while (!existsSync(name)) await new Promise((go) => setTimeout(go, 10)); };
const run = (body, ctx) => new AsyncFunction("sql", "ctx", "gate", "drizzle", body)(ctx.sql, ctx, gate, drizzle);
export default {
  shutdownGrace: 0,
  pools: { default: { workers: 1, burst: 0 }, shared: { workers: 1, jobsPerWorker: 50 }, foreground: { workers: 1 } },
  queues: { shared: { pool: "shared" } },
  tasks: [
    { name: "run", retries: 0, run: ({ body }, ctx) => run(body, ctx) },
    { name: "rule", run: async (row, ctx) => void (await run(row.new.title, ctx)) },
  ],
  rules: [{ name: "rule", table: "ticket", on: ["insert"], when: "after", task: "rule" }],
};`;
