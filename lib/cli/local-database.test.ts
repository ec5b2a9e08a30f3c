// @module-tag slow
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterEach, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { runCli, spawnCli, spawnConsole, spawnStart, spawnWorker } from "../test-support/cli";
import { descendantsOf, isAlive, spawnProcess, stopProcesses, untilGone } from "../test-support/processes";
import { createProject } from "../test-support/project";
import { until } from "../test-support/until";

// One project for all, since creating its database is the slow part.
const project = createProject(
  `export default { lease: "6s", tasks: [{ name: "echo", run: (payload) => payload }] }`,
);
const PID_FILE = ".signalbox/database/data/postmaster.pid";
const pidFile = project.path(PID_FILE);
const serverPid = () => parseInt(readFileSync(pidFile, "utf8"));

async function runJob({ api }, payload) {
  const { id } = await api.post("/jobs", { task: "echo", payload });
  await until("the job has completed", async () => (await api.get(`/jobs/${id}`)).state === "completed");
  return id;
}

afterEach(stopProcesses);

test("Ctrl-C while the database is being created leaves no server", async () => {
  const fresh = createProject("export default {}");
  const child = spawnCli(["start", "--port", "0"], { project: fresh });
  await until("it has begun", () => existsSync(fresh.path(".signalbox/database/postgres.log")));
  child.interrupt();
  expect(await child.exited, child.output()).toMatchObject({ code: 0 });
  expect(existsSync(fresh.path(PID_FILE))).toBe(false);
});

test("Ctrl-C stops the console, the node, its workers and then the database", async () => {
  const app = await spawnStart({ project });
  await runJob(app, { n: 1 });
  const processes = descendantsOf(app.pid);
  expect(processes).toContain(serverPid());
  app.interrupt();
  expect(await app.exited).toMatchObject({ code: 0 });
  expect(processes.filter(isAlive)).toEqual([]);
  expect(app.output()).not.toMatch(/warn|error/);
});

test("other commands and the client share it, and it outlives whichever started it", async () => {
  const first = await spawnStart({ project });
  const pid = serverPid();
  const refused = await runCli(["start", "--port", new URL(first.url).port], { project });
  expect(refused).toMatchObject({ code: 1, output: expect.stringContaining("in use") });
  const [worker, other] = await Promise.all([spawnWorker({ project }), spawnConsole({ project })]);
  await first.stop();

  const script = `
    import { createClient } from "${pathToFileURL(join(packageRoot(), "dist/index.js"))}";
    const box = createClient();
    console.log(JSON.stringify(await box.result(await box.enqueue("echo", { from: "client" }), { timeout: "1m" })));
    await box.close();`;
  const client = spawnProcess(process.execPath, ["--input-type=module", "-e", script], {
    cwd: project.root,
  });
  await client.exited;
  expect(client.output()).toContain(`{"from":"client"}`);
  expect(serverPid()).toBe(pid);

  await Promise.all([worker.stop(), other.stop()]);
  expect(isAlive(pid)).toBe(false);
});

test.each(["Signalbox alone", "the database too"])(
  "a start after kill -9 of %s recovers",
  async (victims) => {
    const killed = await spawnStart({ project });
    const id = await runJob(killed, { kept: true });
    const processes = descendantsOf(killed.pid);
    await killed.kill();
    if (victims === "the database too") process.kill(serverPid(), "SIGKILL");

    const app = await spawnStart({ project });
    expect(await app.api.get(`/jobs/${id}`)).toMatchObject({ result: { kept: true } });
    await runJob(app, { n: 2 });
    const pid = serverPid();
    expect(await app.stop()).toMatchObject({ code: 0 });
    await untilGone([...processes, pid]);
  },
);

test("a failure after the database has started stops it again", async () => {
  project.write({
    "no-table.ts": `export default {
      tasks: [{ name: "t", run() {} }],
      rules: [{ name: "Lost", table: "public.absent", on: ["insert"], task: "t" }],
    }`,
  });
  const { code, output } = await runCli(["migrate", "--config", "no-table.ts"], { project });
  expect(output).toMatch(/^error: .*absent.*\n$/m);
  expect(output).not.toMatch(/^\s+at /m);
  expect(code).toBe(1);
  expect(existsSync(pidFile)).toBe(false);
});

test("without PostgreSQL, start says how to install it and runs on PGlite, whose data outlives a kill -9", async () => {
  const bare = createProject(`export default { tasks: [{ name: "echo", run: (payload) => payload }] }`);
  const killed = await spawnStart({ project: bare, env: { SIGNALBOX_PG_BIN: bare.root } });
  expect(killed.output()).toMatch(/Install it with: .+\n[^]*PGlite.* A power cut can lose/);
  const id = await runJob(killed, { kept: true });
  const { pid } = JSON.parse(readFileSync(bare.path(".signalbox/database/pglite/server.json"), "utf8"));
  await killed.kill();
  process.kill(pid, "SIGKILL");

  // PostgreSQL is to be found now, but the data is where it is.
  const app = await spawnConsole({ project: bare });
  expect(await app.api.get(`/jobs/${id}`)).toMatchObject({ result: { kept: true } });
  const processes = descendantsOf(app.pid);
  expect(await app.stop()).toMatchObject({ code: 0 });
  await untilGone(processes);
});
