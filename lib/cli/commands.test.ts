// @module-tag slow
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { runCli, spawnCli, spawnStart, spawnWorker } from "../test-support/cli";
import { createTestDatabase } from "../test-support/database";
import { findJobs } from "../test-support/jobs";
import { descendantsOf, stopProcesses, untilGone } from "../test-support/processes";
import { createProject } from "../test-support/project";
import { until } from "../test-support/until";

let database, databaseUrl, sql;
beforeEach(async () => {
  database = await createTestDatabase({ empty: true });
  ({ url: databaseUrl, sql } = database);
});
afterEach(async () => {
  await stopProcesses();
  await database.drop();
});

const withRules = (...names) => `export default {
  tasks: [{ name: "t", run() {} }],
  rules: ${JSON.stringify(names.map((name) => ({ name, table: "public.item", on: ["insert"], task: "t" })))},
}`;

/** A node that is running a job, which ends when the file `release` appears. */
async function busyWorker(env) {
  const project = createProject(`
    import { existsSync, writeFileSync } from "node:fs";
    export default { tasks: [{ name: "hold", async run(_, ctx) {
      writeFileSync("started", "");
      while (!existsSync("release")) await ctx.sleep(20);
    } }] }`);
  const node = await spawnWorker({ databaseUrl, project, env });
  await sql`select signalbox.enqueue('hold', '{}'::jsonb)`;
  await until("the job runs", () => readdirSync(project.root).includes("started"));
  return { project, node, processes: descendantsOf(node.pid) };
}

test("five processes boot at once on an empty database, and each migration runs once", async () => {
  await sql`create table item (id serial primary key)`;
  const options = { databaseUrl, project: createProject(withRules("On insert")) };
  const commands = [
    ["start", "--port", "0"],
    ["worker"],
    ["worker"],
    ["console", "--port", "0"],
    ["migrate"],
  ];
  const children = commands.map((command) => spawnCli(command, options));
  await Promise.all(children.map((child) => child.waitForOutput(/^(Console:|Node|Published)/m)));
  await children[0].waitForOutput(/^Console:/m);
  expect(await children[4].exited).toMatchObject({ code: 0 });

  const count = readdirSync(join(packageRoot(), "db/migrations")).filter((name) =>
    name.endsWith(".sql"),
  ).length;
  expect(children.flatMap((child) => child.output().match(/^Applied \d+/gm) ?? [])).toEqual([
    `Applied ${count}`,
  ]);
  expect(await sql`select from signalbox.migration`).toHaveLength(count);
  await sql`insert into item default values`;
  await until(
    "the rule's job has run",
    async () => (await findJobs(sql, { state: "finished" })).length === 1,
  );
  for (const child of children) expect(await child.stop(), child.output()).toMatchObject({ code: 0 });
});

test("init writes a config that start runs", async () => {
  const project = createProject();
  expect(await runCli(["init"], { project })).toMatchObject({ code: 0 });
  const { api, name } = await spawnStart({ databaseUrl, project, name: "first node" });
  expect(name).toBe("first node");
  const { id } = await api.post("/jobs", { task: "greet", payload: { name: "world" } });
  const result = await until("the job has a result", async () => (await api.get(`/jobs/${id}`)).result);
  expect(result).toEqual({ greeting: "Hello, world" });
});

test("once start is healthy, a write fires its rules", async () => {
  await sql`create table item (id serial primary key)`;
  const { url, api } = await spawnStart({ databaseUrl, project: createProject(withRules("On insert")) });
  expect((await fetch(`${url}/api/health`)).status).toBe(200);
  await sql`insert into item default values`;
  expect((await api.get("/jobs")).items).toMatchObject([{ name: "ASYNC: On insert" }]);
});

test("migrate keeps an undeclared rule, and --prune removes it", async () => {
  await sql`create table item (id serial primary key)`;
  const rules = async () => (await sql`select name from signalbox.rule order by name`).map((row) => row.name);
  const migrate = (source, ...args) =>
    runCli(["migrate", ...args], { databaseUrl, project: createProject(source) });

  expect(await migrate({})).toMatchObject({ code: 0, stdout: expect.stringContaining("Published nothing") });
  await migrate(withRules("New", "Old"));
  await migrate(withRules("New"));
  expect(await rules()).toEqual(["New", "Old"]);
  expect((await migrate(withRules("New"), "--prune")).stdout).toContain('Removed the rule "Old"');
  expect(await rules()).toEqual(["New"]);
});

test("a worker does not load Next", async () => {
  const project = createProject({
    "signalbox.config.ts": "export default {}",
    "list-modules.cjs": `process.on("exit", () =>
      require("node:fs").appendFileSync(__dirname + "/modules", Object.keys(require.cache).join("\\n")))`,
  });
  const env = { NODE_OPTIONS: `--require "${project.path("list-modules.cjs")}"` };
  await (await spawnWorker({ databaseUrl, project, env })).stop();
  const modules = readFileSync(project.path("modules"), "utf8");
  expect(modules).toContain("node_modules/commander/");
  expect(modules).not.toMatch(/node_modules\/(next|react|esbuild)\//);
});

test("Ctrl-C lets a running job finish, although npm repeats the signal", async () => {
  const { project, node, processes } = await busyWorker({ npm_lifecycle_event: "start" });
  node.interrupt();
  node.signal("SIGTERM");
  await node.waitForOutput(/^Stopping/m);
  project.write({ release: "" });
  expect(await node.exited).toMatchObject({ code: 0 });
  expect(await findJobs(sql, { state: "finished" })).toMatchObject([{ state: "completed" }]);
  await untilGone(processes);
});

test("a second signal stops at once, and leaves no worker", async () => {
  const { node, processes } = await busyWorker({ npm_lifecycle_event: undefined });
  node.signal("SIGTERM");
  await node.waitForOutput(/^Stopping/m);
  node.signal("SIGINT");
  expect(await node.exited).toMatchObject({ code: 130 });
  await untilGone(processes);
});

test.each([
  [["start", "--port", "0"], 0],
  [["migrate"], 143],
])("%j can be stopped while it waits for another process's migration", async (command, code) => {
  await sql.begin(async (tx) => {
    await tx`select pg_advisory_xact_lock(hashtext('signalbox.migrate'))`;
    const child = spawnCli(command, { databaseUrl, project: createProject("export default {}") });
    await until("it waits", async () => {
      const waiting =
        await sql`select from pg_stat_activity where datname = current_database() and wait_event = 'advisory'`;
      return waiting.length;
    });
    expect(await child.stop()).toMatchObject({ code });
    expect(child.output()).toMatch(/^Stopping.*\n$/);
  });
});

test.each([
  [["worker"], 0],
  [["migrate"], 130],
])("%j can be stopped while it waits for a rule's table", async (command, code) => {
  await sql`create table item (id serial primary key)`;
  await sql.begin(async (tx) => {
    await tx`lock table item`;
    const child = spawnCli(command, { databaseUrl, project: createProject(withRules("On insert")) });
    await child.waitForOutput(/Trying again/);
    child.interrupt();
    expect(await child.exited).toMatchObject({ code });
  });
  expect(await sql`select from signalbox.rule`).toHaveLength(0);
});
