import { randomUUID } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { connect, transaction } from "../../../../db/connection";
import { takeLock, tryLock } from "../../../../db/locks";
import { packageRoot } from "../../../../db/package-root";
import { createTestRole } from "../../../test-support/database";
import { sqlConfig, startSqlDesk, type SqlDesk } from "../../../test-support/sql-desk";
import { until } from "../../../test-support/until";
import { addVersion } from "../saved/write-saved";
import { reportTag } from "./guard-protocol";
import { checkRole } from "./inspect-role";

let desk: SqlDesk;
beforeAll(async () => {
  desk = await startSqlDesk(
    sqlConfig({ concurrency: 2 }, `tasks: [{ name: "limited", concurrency: 1, run: () => "ran" }]`),
  );
  // The role may write, so only the transaction keeps it from that.
  await desk.engine.sql.unsafe(`
    grant all on sale, sale_id_seq to ${desk.role.name};
    create function wipe() returns int language sql as 'delete from sale returning 1';
    create function wipe_as_owner() returns int language sql security definer as 'delete from sale returning 1';
    create function unlock_and_wipe() returns int language plpgsql as
      $$ begin set transaction read write; delete from sale; return 1; end $$;
    create function reset_and_wipe() returns int language plpgsql as
      $$ begin reset transaction_read_only; delete from sale; set transaction read only; return 1; end $$;
    create function commit_and_wipe() returns int language plpgsql as $$ begin commit; delete from sale; return 1; end $$;
    create function grab() returns int language plpgsql as
      $$ begin execute 'select pg_adv' || 'isory_lock(hashtext(''signalbox.migrate''))'; return 1; end $$;
    create view grabbing as select grab();
    grant select on grabbing to public;
    create function stubborn() returns int language plpgsql as $$ begin
      perform set_config('statement_timeout', '0', false), set_config('application_name', 'psql', false),
        set_config('client_connection_check_interval', '0', false);
      for try in 1..3 loop begin perform pg_sleep(60); exception when query_canceled then null; end; end loop;
      return 1;
    end $$`);
});
afterAll(() => desk.stop());

const preview = async (sql: string) => {
  const { status, body } = await desk.api.request("POST", "/reports/preview", { draft: { sql } });
  return status === 200 ? body.rows.join() : body.error.message;
};
const backends = (where = "true") =>
  desk.engine.sql.unsafe(
    `select pid from pg_stat_activity where usename = '${desk.role.name}' and query ~ '^/\\* signalbox' and ${where}`,
  );
const asleep = (count = 1) =>
  until("the query runs", async () => (await backends("wait_event = 'PgSleep'")).length === count);
const gone = () => until("its backend has ended", async () => (await backends()).length === 0);

/** A subscription to SQL that has had no trial, as if its functions had changed since. */
async function subscribeTo(name: string, sql: string) {
  await addVersion(desk.engine.sql, undefined, { name, description: "", sql, params: [] }, { actor: "test" });
  return desk.subscribe(name, name);
}

test.each([
  ["select 1,\n\nfrom sale", 3, "syntax error"],
  ["\nselct 1", 2, "syntax error"],
  ["select 1,\n'open", 2, "unterminated"],
  ["select *\nfrom nowhere", 2, "does not exist"],
  ["select 1\nfrom signalbox.access_token", 2, "permission denied"],
  ["select 1\nwhere :who = 1", 2, "unknown parameter"],
  ["select 1;\ncommit; delete from sale", 2, "second statement"],
  ["\ndelete from sale", 2, "may only read"],
  ["\nset transaction read write", 2, "may only read"],
  ["\ncopy sale from stdin", 2, "may only read"],
  ["\ncopy (select 1) to program 'true'", 2, "may only read"],
  ["with a as (select 1)\ndelete from sale", 2, "syntax error"],
  ["with gone as (\ndelete from sale returning 1) select * from gone", 2, "may only read"],
  ["select *\ninto copied from sale", 2, "may only read"],
  ["select * from sale\nfor update", 2, "may only read"],
  ["select 1,\nnextval('sale_id_seq')", 2, "may only read"],
  ["select 1,\nsetval('sale_id_seq', 99)", 2, "may only read"],
  ["select 1,\nwipe()", 2, "may only read"],
  ["select 1,\nwipe_as_owner()", 2, "may only read"],
  ["select 1,\nunlock_and_wipe()", 2, "may only read"],
  ["select 1,\ncommit_and_wipe()", 2, "transaction termination"],
  ["select 1,\nlo_from_bytea(0, 'x')", 2, "may only read"],
  ["select 1,\nset_config('transaction_read_only', 'off', true)", 2, "may only read"],
  ["select 1,\nset_config('transaction_read_only', null, true), nextval('sale_id_seq')", 2, "may only read"],
  ["select 1,\nquery_to_xml('select wipe()', true, true, '')", 2, "may not call query_to_xml"],
  ["select 1,\npg_advisory_lock(1)", 2, "may not call pg_advisory_lock"],
  ["select 1,\nquery_to_xml('select pg_advisory_xact_lock(1)', true, true, '')", 2, "may not call"],
  ["select 1,\nset_config('transaction_' || 'read_only', null, true)", 2, "may only read"],
  [`select E'a'\n'\\'', "set_config"('transaction_read_only', null, true) -- '`, 2, "may only read"],
  ["select 1,\nreset_and_wipe()", 2, /may only read|cannot be reset/],
  ["select * from grabbing", 1, "advisory lock"],
])("%j is refused when it is saved, at line %i", async (sql, line, why) => {
  const { status, body } = await desk.api.request("POST", "/reports", { name: randomUUID(), sql });
  expect([status, body.error.message]).toEqual([400, expect.stringMatching(`^sql: line ${line}: `)]);
  expect(body.error.message).toMatch(why);
  expect(
    await desk.engine.sql`select count(*)::int, (select last_value::int from sale_id_seq) from sale`,
  ).toEqual([{ count: 3, last_value: 3 }]);
});

test("a slow query is saved, and one that writes is refused however long its plan has waited", async () => {
  const save = (sql: string) => desk.api.request("POST", "/reports", { name: randomUUID(), sql });
  const { writing } = await desk.engine.sql.begin(async (tx) => {
    await tx`lock table sale`;
    const started = save("select wipe() from sale");
    await until("its plan waits", async () => (await backends("wait_event_type = 'Lock'")).length > 0);
    expect((await save("select pg_sleep(3600)")).status).toBe(201);
    return { writing: started };
  });
  expect((await writing).body.error?.message).toContain("may only read");
});

test("a write that only a later row reaches fails the delivery, and changes nothing", async () => {
  const sql = "select case when i = 500 then wipe() end from generate_series(1, 1000) i";
  await desk.api.post("/reports", { name: "late", sql });
  const delivery = await desk.ended(await desk.start(await desk.subscribe("late", "late")));
  expect(delivery).toMatchObject({ state: "failed", error: expect.stringContaining("may only read") });
  expect([desk.sent("late"), await desk.engine.sql`select from sale`]).toMatchObject([[], { length: 3 }]);
});

test("each run has a session of its own, on the role", async () => {
  const sql = "select current_user, current_setting('my.mark', true), set_config('my.mark', 'left', false)";
  expect([await preview(sql), await preview(sql)]).toEqual(Array(2).fill(`${desk.role.name},,left`));
});

describe("locks", () => {
  test("the role's connections have JIT off", async () => {
    const draft = { sql: "select current_setting('jit')" };
    expect((await desk.api.post("/reports/preview", { draft })).rows).toEqual([["off"]]);
  });

  test("a report that waits with an advisory lock is ended", async () => {
    expect(await preview("select grab(), pg_sleep(3600)")).toContain("may not take an advisory lock");
    await gone();
    const hidden = await subscribeTo(
      "hidden",
      "select query_to_xml('select pg_advisory_lock(1)', true, true, '')",
    );
    expect((await desk.ended(await desk.start(hidden))).error).toContain("may not take an advisory lock");
  });

  test("the role cannot take a lock that the engine waits for", async () => {
    const role = connect(desk.role.url, { name: "test", max: 1 });
    onTestFinished(() => role.end());
    await expect(transaction(role, (tx) => takeLock(tx, "subscriptions"))).rejects.toThrow(
      "permission denied",
    );
    await role`select pg_advisory_lock(hashtext('signalbox.' || name)) from unnest('{limits,subscriptions,override}'::text[]) name`;
    await subscribeTo("beside-locks", "select 1");
    expect((await desk.engine.run("limited")).result).toBe("ran");
    await transaction(desk.engine.sql, async (tx) => {
      await takeLock(tx, "demo");
      expect(await transaction(desk.engine.sql, (other) => tryLock(other, "demo"))).toBe(false);
    });
  });

  test("only the migrator waits for an advisory lock", () => {
    const waiting = ["db", "lib"].flatMap((folder) =>
      readdirSync(join(packageRoot(), folder), { recursive: true })
        .map((file) => join(folder, file))
        .filter((file) => /\.(ts|sql)$/.test(file) && !/\.test\.|test-support|migrations\//.test(file))
        .filter((file) =>
          /pg_advisory_(xact_)?lock\w*\(/.test(readFileSync(join(packageRoot(), file), "utf8")),
        ),
    );
    expect(waiting, "Any role can take one. Use takeLock of db/locks.ts.").toEqual(["db/migration-plan.ts"]);
  });
});

describe("a query that resists", () => {
  test("is ended by a kill, and meanwhile holds up no other job or report", async () => {
    const slow = await subscribeTo("slow", "select stubborn()");
    const ids = [await desk.start(slow), await desk.start(slow)];
    await asleep();
    expect((await desk.engine.run("limited")).result).toBe("ran");
    expect(await desk.ended(await desk.start(await subscribeTo("quick", "select 1")))).toMatchObject({
      state: "delivered",
    });

    for (const id of ids) {
      const { jobId } = await desk.api.get(`/deliveries/${id}`);
      await desk.engine.job(jobId, "running");
      await asleep();
      const [{ pid }] = await backends();
      await desk.engine.kill(jobId);
      await until("its backend has ended", async () => (await backends(`pid = ${pid}`)).length === 0);
      expect(await desk.ended(id)).toMatchObject({ state: "failed", cause: "killed" });
    }
  });

  test("is ended when whoever previews it leaves", async () => {
    const leaving = new AbortController();
    const { token } = await desk.api.post("/tokens", { name: "leaves", role: "analyst" });
    const asked = fetch(`${desk.server.url}/api/v1/reports/preview`, {
      method: "POST",
      headers: { authorization: `Bearer ${token}`, "content-type": "application/json" },
      body: JSON.stringify({ draft: { sql: "select stubborn()" } }),
      signal: leaving.signal,
    }).catch(() => {});
    await asleep();
    leaving.abort();
    await Promise.all([asked, gone()]);
  });

  test("is ended at its time limit, also if its node has died", async () => {
    const quick = await startSqlDesk(sqlConfig({ timeout: "300ms" }));
    onTestFinished(() => quick.stop());
    const orphan = connect(quick.role.url, { name: "test", max: 1 });
    onTestFinished(() => orphan.end({ timeout: 0 }));
    const abandoned = orphan.unsafe(`${reportTag(1)}select pg_sleep(3600)`).catch((error) => error.code);
    const sql =
      "select set_config('statement_timeout', '0', false), set_config('application_name', 'psql', false), pg_sleep(3600)";
    await addVersion(
      quick.engine.sql,
      undefined,
      { name: "slow", description: "", sql, params: [] },
      { actor: "test" },
    );
    const delivery = await quick.ended(await quick.start(await quick.subscribe("slow", "slow")));
    expect(delivery).toMatchObject({
      state: "failed",
      error: expect.stringContaining("stopped after 300 ms"),
    });
    expect(await abandoned).toBe("57P01");
    const sleepers = () =>
      quick.engine
        .sql`select from pg_stat_activity where usename = ${quick.role.name} and wait_event = 'PgSleep'`;
    await until("its backend has ended", async () => (await sleepers()).length === 0);
  });
});

describe("the role", () => {
  test.each([
    ["grant usage on schema signalbox to ROLE", null],
    ["alter role ROLE superuser", "is a superuser"],
    ["alter role ROLE replication", "may replicate"],
    ["grant select on signalbox.access_token to ROLE", "can read signalbox.access_token"],
    ["grant select (name) on signalbox.subscription to ROLE", "can read signalbox.subscription"],
    ["grant update on signalbox.lock_limits to ROLE", "can change signalbox.lock_limits"],
    ["grant pg_read_all_data to ROLE", "can read signalbox."],
    [
      "alter role ROLE noinherit; grant pg_read_all_data to ROLE",
      "is a member of pg_read_all_data, which can read",
    ],
    [
      "create role ROLE_up superuser; create role ROLE_mid noinherit in role ROLE_up; grant ROLE_mid to ROLE",
      "_up, which is a superuser",
    ],
    ["grant pg_read_server_files to ROLE", "server's files"],
    ["grant pg_execute_server_program to ROLE", "server's files"],
    ["grant execute on function pg_read_binary_file(text) to ROLE", "may call pg_read_binary_file"],
    ["grant pg_signal_backend to ROLE", "may end the sessions"],
    ["grant pg_monitor to ROLE", "may read the statements"],
    [
      "create view ROLE_a as table signalbox.audit; create view ROLE_b as table ROLE_a; grant select on ROLE_b to ROLE",
      "_b, which holds",
    ],
    ["alter role ROLE nologin", "refuses the role"],
  ])("after %s, it is: %s", async (grant, problem) => {
    const { name, url } = await createTestRole(desk.engine);
    await desk.engine.sql.unsafe(grant.replaceAll("ROLE", name));
    expect((await checkRole({ databaseUrl: url })).problem).toEqual(
      problem && expect.stringContaining(problem),
    );
  });

  test("a URL that is missing, or a pooler's, is named", async () => {
    expect((await checkRole({ databaseUrl: { env: "NO_SUCH_URL" } })).problem).toContain(
      "NO_SUCH_URL, which savedReports names, is not set",
    );
    expect((await checkRole({ databaseUrl: `${desk.role.url}?pgbouncer=true` })).problem).toContain("pooler");
  });

  test("a later grant turns off saved reports alone, until it is revoked", async () => {
    const { sql } = desk.engine;
    const status = async () => (await desk.api.get("/reports")).savedReports;
    const subscription = await subscribeTo("granted", "select 1");
    await sql.unsafe(`grant select on signalbox.audit to ${desk.role.name}`);
    const off = expect.stringMatching(/^Saved reports are off\. The role \w+ can read signalbox\.audit/);
    expect(await preview("select 1")).toEqual(off);
    expect(await desk.ended(await desk.start(subscription))).toMatchObject({ state: "failed", error: off });
    await until("the page says why", async () => (await status()).reason?.includes("signalbox.audit"));
    expect((await desk.engine.run("limited")).result).toBe("ran");

    await sql.unsafe(`revoke select on signalbox.audit from ${desk.role.name}`);
    expect(await preview("select 1")).toBe("1");
    await until("they are on", async () => (await status()).on);
  });
});
