import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { createEngine } from "../../../test-support/engine";
import { findJobs } from "../../../test-support/jobs";
import { EVERYDAY_USE, SESSION_CONFIG, SESSION_SCHEMA } from "../../../test-support/session-project";
import { until } from "../../../test-support/until";

let engine, sql;
beforeAll(async () => {
  engine = await createEngine(SESSION_CONFIG);
  ({ sql } = engine);
  await sql.unsafe(SESSION_SCHEMA);
  await engine.startNode({ name: "one" });
});
afterAll(() => engine.stop());

const STATE = `select current_setting('search_path') as path, current_user = session_user as self,
  to_regclass('pg_temp.scratch') as temp, (select count(*)::int from pg_listening_channels()) as channels,
  (select count(*)::int from pg_cursors where name <> '') as cursors, current_setting('app.tenant', true) as tenant,
  (select count(*)::int from pg_prepared_statements where from_sql) as prepared,
  (select count(*)::int from pg_locks where locktype = 'advisory' and pid = pg_backend_pid()) as locks`;
const CLEAN = {
  path: "public",
  self: true,
  temp: null,
  channels: 0,
  cursors: 0,
  tenant: null,
  prepared: 0,
  locks: 0,
};
const READ_STATE = `return (await sql\`${STATE}\`)[0]`;

const workersConnections = (where) =>
  sql`select from pg_stat_activity where datname = current_database() and application_name like 'signalbox:%' and ${where}`;

describe.each(["default", "shared"])("in the pool %s", (queue) => {
  const start = (body) => engine.box.enqueue("run", { body }, { queue });
  const run = async (body) => engine.job(await start(body));
  async function resultOf(body) {
    const job = await run(body);
    expect(job.error).toBeNull();
    return job.result;
  }

  test.each([
    ["await sql`set search_path = tenant_a`", { path: "tenant_a" }],
    [
      "await sql.begin((tx) => tx.savepoint((inner) => inner`set search_path = tenant_a`))",
      { path: "tenant_a" },
    ],
    ["await sql`select set_config('app.tenant', '7', ${false})`", { tenant: "7" }],
    ["await sql`set role pg_monitor`", { self: false }],
    ["await sql`create temp table scratch ()`", { temp: "scratch" }],
    ["await sql`select pg_advisory_lock(1)`", { locks: 1 }],
    ["await sql`listen news`", { channels: 1 }],
    ["await sql`prepare mine as select 1`", { prepared: 1 }],
    ["await sql`declare held cursor with hold for select 1`", { cursors: 1 }],
    [
      "await sql`select enter_tenant()`",
      { path: "tenant_a", self: false, locks: 1, channels: 1, cursors: 1, temp: "scratch" },
    ],
  ])("%s holds for its job, and for no later one", async (body, changed) => {
    expect(await resultOf(`${body}; ${READ_STATE}`)).toEqual({ ...CLEAN, ...changed });
    expect(await resultOf(READ_STATE)).toEqual(CLEAN);
  });

  test("jobs reuse a connection, and its prepared statements", async () => {
    const body = "return sql.begin(async (tx) => (await tx`select pg_backend_pid() as pid`)[0].pid)";
    const jobs = await engine.box.enqueueMany(Array(30).fill({ task: "run", queue, payload: { body } }));
    const pids = await Promise.all(jobs.map((id) => engine.box.result(id)));
    expect(new Set(pids).size).toBeLessThan(15);
  });

  test("Drizzle's parsers hold for its job, and for no later one", async () => {
    const read = "return typeof (await sql`select now() as at`)[0].at";
    expect([await resultOf(`drizzle(sql); ${read}`), await resultOf(read)]).toEqual(["string", "object"]);
  });

  test.each([
    "const own = await sql.reserve(); await own`begin`; await own`update account set n = 1`",
    "await new Promise((go) => sql.begin((tx) => tx`update account set n = 1`.then(go).then(() => gate('never'))).catch(() => {}))",
    "sql`update account set n = (select 1 from pg_sleep(600))`.catch(() => {})",
    "await sql`select from account for update`.cursor()[Symbol.asyncIterator]().next()",
    "(await sql`copy account from stdin`.writable()).on('error', () => {}).write('9\\t1\\n')",
  ])("what a job leaves open ends with it: %s", async (body) => {
    const job = await run(`${body}; throw new Error("oops")`);
    expect(job.error.message).toBe("oops");
    expect(job.attempts[0].logs).toMatchObject([
      { level: "warn", message: expect.stringMatching(/left .* open/) },
    ]);
    await until(
      "no transaction is left",
      async () => (await workersConnections(sql`xact_start is not null`)).length === 0,
    );
    expect(
      await resultOf("return (await sql`update account set n = n returning n`).map((row) => row.n)"),
    ).toEqual([0, 0, 0]);
  });

  test("a bare begin is refused, and a failed transaction in one text is rolled back", async () => {
    expect((await run("await sql`begin`")).error).toMatchObject({ code: "UNSAFE_TRANSACTION" });
    const body =
      "await sql.unsafe('begin; select 1 / 0; commit').catch(() => {}); return (await sql`select 1 as n`)[0].n";
    expect(await resultOf(body)).toBe(1);
  });

  test("an enqueue that was not awaited is kept, and a later query is refused as its job's fault", async () => {
    const job = await run(`
      void ctx.enqueue("run", { body: "" }, { key: "unawaited-${queue}" });
      gate("late-" + ctx.job.id).then(() => sql\`insert into note values ('late')\`);`);
    expect(await findJobs(sql, { key: `unawaited-${queue}` })).toHaveLength(1);
    engine.project.write({ [`late-${job.id}`]: "" });
    const fault = await until("it shows", async () => (await engine.box.getJob(job.id)).lateFaults[0]);
    expect(fault.error).toMatchObject({ code: "JOB_ENDED" });
    expect(await sql`select from note where text = 'late'`).toHaveLength(0);
  });

  test("a listener ends with its job", async () => {
    const body =
      "return new Promise((heard) => sql.listen('news', heard).then(() => sql.notify('news', 'hello')))";
    expect(await resultOf(body)).toBe("hello");
    await until(
      "it has closed",
      async () => (await workersConnections(sql`query like 'listen%'`)).length === 0,
    );
  });

  test("a job whose connection has closed goes on with its settings, and not without its lock", async () => {
    const cut = "await sql`select pg_terminate_backend(pg_backend_pid())`.catch(() => {})";
    expect(await resultOf(`await sql\`set search_path = tenant_a\`; ${cut}; ${READ_STATE}`)).toEqual({
      ...CLEAN,
      path: "tenant_a",
    });
    const job = await run(`await sql\`select pg_advisory_lock(1)\`; ${cut}; await sql\`select\``);
    expect(job.error).toMatchObject({ code: "CONNECTION_CLOSED" });
  });

  test("a job's settings hold beside its own transaction or cursor, and so does their reset", async () => {
    const seen = await resultOf(`
      const read = async (on) => (await on\`${STATE}\`)[0];
      const both = () => sql.begin((tx) => Promise.all([read(tx), read(sql)]));
      await Promise.all([sql\`set search_path = tenant_a\`, sql\`select set_config(\${"app.tenant"}, '7', false)\`]);
      await sql.begin(async (tx) => { await tx\`set search_path = nowhere\`; throw 1; }).catch(() => {});
      await sql.begin((tx) => tx.savepoint\`set role pg_monitor\`);
      const seen = await both();
      for await (const _ of sql\`select\`.cursor()) seen.push(await read(sql));
      await sql.unsafe("reset role; reset all");
      return [...seen, ...(await both())];`);
    const changed = { path: "tenant_a", tenant: "7", self: false };
    const reset = { path: "public", tenant: "", self: true };
    expect(seen).toMatchObject([changed, changed, changed, reset, reset]);
    expect(await resultOf(READ_STATE)).toEqual(CLEAN);
  });

  test("a job that discards the prepared statements does not fail the next", async () => {
    const body = "return (await sql.begin((tx) => tx`select ${1}::int as n`))[0].n";
    expect(await resultOf(body)).toBe(1);
    await resultOf("await sql`discard all`");
    expect(await resultOf(body)).toBe(1);
  });

  test("a client that a module keeps serves later jobs, each with a session of its own", async () => {
    const body = `
      const db = (globalThis.kept ??= drizzle(sql));
      const [row] = await db.transaction((tx) => tx.execute("select current_schema() as name, now() as at"));
      return [row.name, typeof row.at];`;
    expect(await resultOf(body)).toEqual(["public", "string"]);
    await resultOf("await kept.execute('set search_path = tenant_a')");
    expect(await resultOf(`await sql\`set search_path = tenant_a\`; ${body}`)).toEqual(["public", "string"]);
    await resultOf("await (globalThis.tenant = sql)`set search_path = tenant_a`");
    expect((await run("await tenant`select`")).error).toMatchObject({ code: "JOB_ENDED" });
  });

  test("Drizzle's transactions and savepoints take an enqueue with them", async () => {
    expect(await resultOf(EVERYDAY_USE)).toEqual([["kept"], ["kept"], "kept"]);
  });

  test("the driver's other ways to query work", async () => {
    engine.project.write({ "one.sql": "select 1 as n" });
    const body = `
      const seen = [(await sql.file("one.sql"))[0].n, (await sql.batch([sql\`select 2 as n\`]))[0][0].n];
      for await (const [row] of sql\`select generate_series(3, 4) as n\`.cursor()) seen.push((await sql\`select \${row.n}::int as n\`)[0].n);
      for await (const line of await sql\`copy (select 5) to stdout\`.readable()) seen.push(Number(line));
      seen.push(await sql.begin(async () => (await sql\`select \${sql\`6\`} as n\`)[0].n));
      const object = await sql.largeObject(); await object.close();
      const slow = sql\`select pg_sleep(600)\`.signal(AbortSignal.timeout(100)).catch((error) => error.code);
      const many = await Promise.all(Array.from({ length: 500 }, () => sql\`select\`));
      return [...seen, await slow, many.length];`;
    const job = await run(body);
    expect(job).toMatchObject({ result: [1, 2, 3, 4, 5, 6, "57014", 500], attempts: [{ logs: [] }] });
  });
});

test("jobs that run at once in one process share no session, with more jobs than connections", async () => {
  const job = (tenant) => ({
    task: "run",
    queue: "shared",
    payload: {
      body: `${tenant ? "await sql`set search_path = tenant_a`" : ""};
        for (let n = 0; n < 5; n++) { await sql\`insert into note values ('${tenant ? "a" : "public"}')\`; await ctx.sleep(5); }`,
    },
  });
  const ids = await engine.box.enqueueMany(Array.from({ length: 45 }, (_, n) => job(n % 3 === 0)));
  await Promise.all(ids.map((id) => engine.box.result(id)));
  const counts = (table) =>
    sql`select text, count(*)::int from ${sql(table)} where text in ('a', 'public') group by 1`;
  expect([...(await counts("tenant_a.note"))]).toEqual([{ text: "a", count: 75 }]);
  expect([...(await counts("public.note"))]).toEqual([{ text: "public", count: 150 }]);
});

test.each([
  ["select", "public"],
  ["set search_path = tenant_a", "tenant_a"],
])("jobs that wait after %j keep no connection from the others in their process", async (text, path) => {
  const body = `await sql\`${text}\`; ctx.log("Queried"); await gate("${path}"); ${READ_STATE}`;
  const ids = await engine.box.enqueueMany(
    Array(14).fill({ task: "run", queue: "shared", payload: { body } }),
  );
  for (const id of ids)
    await until("it has queried", async () => (await engine.box.getJob(id)).attempts[0]?.logs.length);
  engine.project.write({ [path]: "" });
  for (const id of ids) expect(await engine.box.result(id)).toEqual({ ...CLEAN, path });
});

test("a query, a transaction or a reservation that waits for a connection can be cancelled", async () => {
  const body = `
    const held = [await sql.reserve(), await sql.reserve()];
    const insert = (on) => on\`insert into note values ('cancelled')\`;
    const codes = await Promise.all([insert(sql), sql.begin(insert), sql.reserve()].map(
      (each) => each.signal(AbortSignal.timeout(50)).catch((error) => error.code)));
    for (const each of held) each.release();
    return codes;`;
  expect((await engine.run("run", { body })).result).toEqual(Array(3).fill("57014"));
  expect(await sql`select from note where text = 'cancelled'`).toHaveLength(0);
});

test("a query that is left running and ignores its cancel is ended, though the job returns nothing", async () => {
  const stubborn = `do $$ begin
    perform pg_advisory_xact_lock(4242);
    loop begin perform pg_sleep(60); exception when query_canceled then null; end; end loop; end $$`;
  const body = `sql.unsafe(${JSON.stringify(stubborn)}).catch(() => {});
    while (!(await sql\`select from pg_locks where locktype = 'advisory' and objid = 4242\`).length);`;
  expect(await engine.run("run", { body })).toMatchObject({ state: "completed", result: null });
  await until(
    "its lock is free",
    async () => (await sql`select pg_try_advisory_xact_lock(4242) as free`)[0].free,
  );
});

test("a query that is cancelled while its connection opens does not run", async () => {
  const body = `
    await sql\`select pg_terminate_backend(pg_backend_pid())\`.catch(() => {});
    const insert = sql\`insert into note values ('opening')\`;
    const code = insert.catch((error) => error.code);
    while (!insert.wire) await new Promise(setImmediate);
    await insert.cancel();
    return [await code, (await sql\`select from note where text = 'opening'\`).length];`;
  expect((await engine.run("run", { body })).result).toEqual(["57014", 0]);
});

test("a sync rule's session does not reach the next write", async () => {
  const write = (title) =>
    engine.box.write({ table: "public.ticket", op: "insert", values: { title }, actor: "test" });
  await write("await sql`set search_path = tenant_a`");
  await write("await sql`insert into note values ('by rule')`");
  expect(await sql`select from public.note where text = 'by rule'`).toHaveLength(1);
});

test("a query that was sent behind a reset does not run if the reset fails", async () => {
  const start = (body) => engine.box.enqueue("run", { body });
  await start("await sql`select enter_tenant()`; await gate('locked')");
  const { name } = await until("the temporary table is there", async () => {
    const [table] = await sql`select oid::regclass::text as name from pg_class where relname = 'scratch'`;
    return table;
  });
  const next = await start("ctx.log('sent'); await sql`insert into note values ('behind')`");
  await sql.begin(async (tx) => {
    await tx.unsafe(`lock table ${name}`);
    engine.project.write({ locked: "" });
    await until("it is sent", async () => (await engine.box.getJob(next)).attempts[0]?.logs.length > 0);
    await until("the reset is cancelled", async () => {
      const cancelled = await sql`
        select pg_cancel_backend(pid) from pg_stat_activity
        where datname = current_database() and wait_event_type = 'Lock'`;
      return cancelled.length > 0;
    });
  });
  expect((await engine.job(next)).error.code).toMatch(/25P02|CONNECTION_DESTROYED/);
  expect(await sql`select from tenant_a.note where text = 'behind'`).toHaveLength(0);
  expect((await engine.job(await start(READ_STATE))).result).toEqual(CLEAN);
});
