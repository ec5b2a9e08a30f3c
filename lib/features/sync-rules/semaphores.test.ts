import { readFileSync, rmSync } from "node:fs";
import { afterAll, afterEach, beforeAll, expect, test } from "vitest";
import { spawnConsole } from "../../test-support/cli";
import { createEngine } from "../../test-support/engine";
import { countJobs, removeJobs } from "../../test-support/jobs";
import { startLocalConsole } from "../../test-support/local-console";
import { SYNC_SCHEMA, syncConfig } from "../../test-support/sync-project";
import { until } from "../../test-support/until";
import { parseConfig } from "../parse-config";

let engine, box, sql, server, api;
beforeAll(async () => {
  engine = await createEngine(syncConfig({ connections: 1, sync: { maxQueued: 2, queueTimeout: "1m" } }));
  ({ box, sql } = engine);
  await sql.unsafe(SYNC_SCHEMA);
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode({ name: "one" })]);
  ({ api } = server);
});
afterEach(async () => {
  await api.post("/bulk", {
    target: "jobs",
    action: "kill",
    filter: { task: "signalbox.write", q: "sleep" },
  });
  await engine.drain();
  await sql`truncate ticket, note`;
  await removeJobs(sql, { state: "finished" });
  await resize(16);
  rmSync(engine.project.path("starts"), { force: true });
});
afterAll(async () => {
  await server.stop();
  await engine.stop();
});

const body = (title, actor, more?) => ({ op: "insert", values: { title }, actor, ...more });
const post = (title, actor?, more?) =>
  api.request("POST", "/records/public.ticket", body(title, actor, more));
const write = (title, actor?, more?) =>
  box.write({ table: "ticket", ...body(title, actor, more) }).catch((error) => error);
const titles = async () => (await sql`select title from ticket order by id`).map((row) => row.title);
const starts = () => readFileSync(engine.project.path("starts"), "utf8").trim().split("\n");
const semaphoresAre = (inUse, queued) =>
  until(`${inUse} are in use and ${queued} queued`, async () => {
    const semaphores = await api.get("/transactions/semaphores");
    expect(semaphores).toMatchObject({ inUse, queued });
    return semaphores;
  });
const inRule = (count) =>
  until(`${count} writes are in the rule`, async () => {
    const { items } = await api.get("/transactions?rule=Guard");
    return items.length === count && items;
  });
async function resize(workers) {
  await api.patch("/pools/foreground", { workers });
  const size = async () =>
    (await engine.status("one")).pools.find((pool) => pool.name === "foreground").workers;
  await until("the pool is resized", async () => (await size()) === workers);
}

test(
  "17 actors write: 16 hold semaphores and one queues, and a kill lets it in",
  { tags: "slow" },
  async () => {
    const replies = new Map(
      Array.from({ length: 16 }, (_, n) => [`actor-${n}`, post(`gate ${n}`, `actor-${n}`)]),
    );
    await until("all have started", () => starts().length === 16, 60_000);
    const last = post("the 17th", "actor-16");
    const { total, callers } = await semaphoresAre(16, 1);
    expect(total).toBe(16);
    expect(callers).toMatchObject([{ actor: "actor-16", waitingFor: { reason: "pool-full" } }]);
    const running = await inRule(16);
    expect(running.map((each) => each.actor).sort()).toEqual([...replies.keys()].sort());
    const open = await sql`
    select from pg_stat_activity where datname = current_database() and backend_xid is not null and application_name ~ '^signalbox:'`;
    expect(open).toHaveLength(16);

    expect((await engine.run("quick")).result).toBe("done");
    expect((await api.get("/overview")).running).toBe(16);

    const [victim] = running;
    expect(victim).toMatchObject({ sync: true, rule: "Guard", sql: { state: "idle in transaction" } });
    expect(await api.post(`/jobs/${victim.id}/kill`)).toEqual({ id: victim.id, state: "killed" });
    expect(await replies.get(victim.actor)).toMatchObject({
      status: 409,
      body: {
        error: {
          code: "killed",
          id: victim.id,
          rule: "Guard",
          message: expect.stringContaining("rolled back"),
        },
      },
    });
    expect(await last).toMatchObject({ status: 200, body: { record: { title: "the 17th" } } });
    expect(await titles()).toEqual(["the 17th"]);
    expect(await sql`select from note`).toHaveLength(1);

    await engine.drain();
    expect((await Promise.all(replies.values())).filter((reply) => reply.status === 200)).toHaveLength(15);
    expect(await countJobs(sql, { state: "finished", rule: "Announce" })).toBe(16);
    expect((await api.request("POST", `/jobs/${victim.id}/rerun`)).body.error.message).toContain(
      "Only its caller",
    );

    // The rule has its own response time and share of the workers.
    const { stats } = await until("its figures are in", async () => {
      const rule = await api.get("/rules/Guard");
      return rule.stats.runs > 16 && rule;
    });
    expect(stats.p95Ms).toBeGreaterThan(0);
    expect(stats.workerShare).toBeGreaterThan(0.3);
    expect(stats.workerShare).toBeLessThanOrEqual(1);
  },
);

test.each(["sleep", "query", "spin"])(
  "a write in a %s has a stack, and a kill frees its locks",
  async (kind) => {
    const written = write(kind, "desk");
    const [{ id }] = await inRule(1);
    const line = engine.project.lineOf("signalbox.config.ts", `// the ${kind}`);
    await until(
      "the stack shows the line",
      async () => (await api.get(`/jobs/${id}/stack`)).source?.line === line,
    );
    await engine.kill(id);
    expect(await written).toMatchObject({ code: "killed", id });
    expect((await box.getJob(id)).attempts[0].stack.source.line).toBe(line);
    await sql.begin((tx) => tx`set local lock_timeout = '5s'; lock table ticket, note`.simple());
  },
);

test("one actor's writes run one at a time and in order, and its backlog turns no other away", async () => {
  const own = [write("gate 1", "desk"), write("2", "desk"), write("3", "desk")];
  const { callers } = await semaphoresAre(1, 2);
  expect(callers[0].waitingFor.message).toContain("The writes of desk run one at a time");
  expect(await write("4", "desk")).toMatchObject({
    code: "unavailable",
    message: expect.stringContaining("Actor desk"),
  });
  expect((await write("other", "branch")).record.title).toBe("other");
  await engine.drain();
  await Promise.all(own);
  expect(starts().filter((title) => title !== "other")).toEqual(["gate 1", "2", "3"]);
});

test("a write that has committed takes no place in the queue, although its job has yet to end", async () => {
  await sql.begin(async (tx) => {
    await tx`lock table signalbox.job_history in share mode`;
    for (const title of "abcde") expect(await write(title, "desk")).toMatchObject({ record: { title } });
  });
});

test("neither maxRunning nor jobs that hold the node's whole connection budget hold up a write", async () => {
  await engine.set("engine", "engine", "maxRunning", 2);
  await engine.obeyed(["one"]);
  await box.enqueueMany(Array(3).fill({ task: "hog" }));
  await engine.statesAre("hog", { running: 2, ready: 1 });
  expect((await write("through")).record.title).toBe("through");
  await engine.set("engine", "engine", "maxRunning", undefined);
});

test("a caller that times out gets `unknown`, and the id tells it the outcome", async () => {
  const { status, body: reply } = await post("gate", "desk", { timeout: "2s" });
  expect([status, reply.error.code]).toEqual([504, "unknown"]);
  await engine.drain();
  expect(await api.get(`/jobs/${reply.error.id}`)).toMatchObject({
    state: "completed",
    result: { record: { title: "gate" } },
  });
});

test("deactivating the rule kills the writes that are in it, and those queued go through without it", async () => {
  const [stuck, queued] = [write("sleep 1", "desk"), write("sleep 2", "desk")];
  await inRule(1);
  await semaphoresAre(1, 1);
  expect(await api.get("/rules/Guard")).toMatchObject({ when: "after", running: 1, problems: [] });
  expect(await api.post("/rules/Guard/deactivate", { kill: true, purge: true })).toMatchObject({
    killed: 1,
    message: expect.stringContaining("Killed and rolled back 1 write"),
  });
  expect([(await stuck).code, (await queued).record.title]).toEqual(["killed", "sleep 2"]);
  expect(await api.post("/rules/Guard/activate", { rerun: true })).toMatchObject({ rerun: 0 });
});

test("HTTP writes only tables that have a sync rule, and audits each write", async () => {
  for (const table of ["note", "nothing", "signalbox.live_job"]) {
    const reply = await api.request("POST", `/records/${table}`, { op: "insert", values: { text: "x" } });
    expect([reply.status, reply.body.error.message]).toEqual([
      404,
      expect.stringContaining("with a sync rule"),
    ]);
  }
  expect((await post(null)).status).toBe(400);
  await engine.drain();
  expect((await api.get("/overview")).failedJobs.count).toBe(0);
  const { id } = (await post("x", "desk")).body;
  const [entry] = (await api.get("/audit?action=record.write&limit=1")).items;
  expect(entry).toMatchObject({
    target: "public.ticket",
    detail: { op: "insert", actor: "desk", jobId: id },
  });
});

test("with every semaphore taken, callers queue up to a bound and a deadline, and then get a 503", async () => {
  await resize(1);
  const holder = post("gate", "a");
  await inRule(1);
  const [patient, hasty] = [post("patient", "b"), post("hasty", "c", { timeout: "3s" })];
  await semaphoresAre(1, 2);
  const refused = await post("refused", "d");
  expect([refused.status, refused.headers.get("retry-after")]).toEqual([503, "1"]);
  expect(refused.body.error.message).toBe(
    "All 1 semaphores are taken and the queue of 2 callers is full (sync.maxQueued). Nothing was written.",
  );
  expect(await hasty).toMatchObject({
    status: 503,
    body: { error: { message: expect.stringContaining("Pool foreground is full") } },
  });
  await engine.drain();
  await Promise.all([holder, patient]);
  expect(starts()).toEqual(["gate", "patient"]);
});

test("a write whose caller has hung up, or has died, never starts", async () => {
  await resize(1);
  const holder = post("gate", "a");
  await inRule(1);
  const hangUp = new AbortController();
  const send = (url, title, signal?) =>
    fetch(`${url}/api/v1/records/ticket`, {
      method: "POST",
      headers: { authorization: `Bearer ${server.token}` },
      body: JSON.stringify(body(title, title)),
      signal,
    }).catch(() => {});
  void send(server.url, "hung up", hangUp.signal);
  await semaphoresAre(1, 1);
  hangUp.abort();
  await semaphoresAre(1, 0);

  const patient = write("patient", "b");
  await semaphoresAre(1, 1);
  const doomed = await spawnConsole({ databaseUrl: engine.url });
  void send(doomed.url, "died");
  await semaphoresAre(1, 2);
  await doomed.kill();
  await semaphoresAre(1, 1);
  await engine.drain();
  await Promise.all([holder, patient]);
  expect(starts()).toEqual(["gate", "patient"]);
});

test(
  "nodes share the semaphores and each actor's turns, and three of them with two consoles fit 100 connections",
  { tags: "slow" },
  async () => {
    const two = await engine.startNode({ name: "two" });
    const shares = async (names) =>
      (await Promise.all(names.map(engine.status))).map(
        ({ pools }) => pools.find((pool) => pool.name === "foreground").workers,
      );
    await until("each has half", async () => String(await shares(["one", "two"])) === "8,8");
    // Each write here fails if another of its actor's is inside its transaction.
    const turns = (actor) =>
      Array.from({ length: 2 }, async () => {
        for (let round = 0; round < 10; round++) expect(await write("alone", actor)).toHaveProperty("record");
      });
    await Promise.all(["a", "b", "c"].flatMap(turns));
    await two.stop();
    await until("one has all", async () => String(await shares(["one"])) === "16");

    const { connections, pools } = parseConfig({});
    const [nodeOwn, consoleOwn, reservedForSuperusers] = [8, 7, 3];
    const node = nodeOwn + connections + pools.default.burst;
    expect(3 * node + 2 * consoleOwn + pools.foreground.workers).toBeLessThanOrEqual(
      100 - reservedForSuperusers,
    );
  },
);
