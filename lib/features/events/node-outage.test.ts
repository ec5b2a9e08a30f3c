// @module-tag slow
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { connect } from "../../../db/connection";
import { clusterIn } from "../../local-db/cluster";
import { createCluster } from "../../local-db/create-cluster";
import { signalServer, startServer, stopServer } from "../../local-db/server";
import { spawnStart } from "../../test-support/cli";
import { createProject } from "../../test-support/project";
import { until } from "../../test-support/until";

const EVENT_BYTES = 10_000;
// What is tracked during the outage: 600 MB.
const FLOOD = 60_000;

// The handler tracks until it is told to stop, and keeps its count in a file, as there may be no database.
const CONFIG = `
import { existsSync, writeFileSync } from "node:fs";
export default {
  lease: "10m",
  events: { eventBufferSize: 500, maxBuffers: 3, retryCount: 1, retryWait: "200ms" },
  tasks: [{ name: "flood", async run(_, ctx) {
    const padding = "x".repeat(${EVENT_BYTES});
    let n = 0;
    while (!existsSync("stop")) {
      for (let step = existsSync("flood") ? 500 : 5; step > 0; step--) ctx.track("flood", { n: n++, padding });
      writeFileSync("count", String(n));
      await ctx.sleep(10);
    }
    return n;
  } }],
};`;

const rssMb = (pid) => Number(execFileSync("ps", ["-o", "rss=", "-p", String(pid)])) / 1024;

test("with PostgreSQL stopped under load, memory stays bounded, and every event is stored or counted as dropped", async () => {
  const cluster = clusterIn(mkdtempSync(join(tmpdir(), "signalbox-outage-")));
  await createCluster(cluster, { durable: false });
  const databaseUrl = await startServer(cluster, { fsync: "off" });
  const project = createProject(CONFIG);
  const sql = connect(databaseUrl, { name: "test", max: 1 });
  onTestFinished(async () => {
    await sql.end({ timeout: 0 });
    await stopServer(cluster);
    project.remove();
    rmSync(cluster.folder, { recursive: true, force: true });
  });
  const server = await spawnStart({ databaseUrl, project, name: "flooded" });
  onTestFinished(async () => void (await server.kill()));
  const { api } = server;
  const file = (name) => join(project.root, name);
  const tracked = () => Number(readFileSync(file("count"), "utf8"));

  const { id } = await api.post("/jobs", { task: "flood" });
  await until("events are arriving", async () => (await api.get("/events?name=flood&limit=1")).items.length);
  const before = rssMb(server.pid);

  signalServer(cluster, "SIGQUIT");
  await stopServer(cluster);
  const from = await until("the count can be read", tracked);
  writeFileSync(file("flood"), "");
  let [most, posted, refused] = [0, 0, 0];
  await until("the flood has passed, and HTTP callers have been refused", async () => {
    most = Math.max(most, rssMb(server.pid));
    const events = Array.from({ length: 500 }, (_, n) => ({ name: "posted", data: { n: posted + n } }));
    const { status } = await api.request("POST", "/events", { events });
    if (status === 202) posted += events.length;
    if (status === 429) refused += 1;
    return refused > 0 && tracked() > from + FLOOD;
  });
  expect(most - before).toBeLessThan(200);
  rmSync(file("flood"));

  await startServer(cluster, { fsync: "off" });
  writeFileSync(file("stop"), "");
  const { result } = await until("the job has completed", async () => {
    const job = await api.get(`/jobs/${id}`);
    return job.state === "completed" && job;
  });

  const account = async (name, kind) => {
    const { dropped, drops } = (await api.get("/collectors")).items.find((each) => each.kind === kind);
    const [{ stored, once }] = await sql`
      select count(*)::int as stored, count(distinct data ->> 'n')::int as once from signalbox.event where name = ${name}`;
    return { total: stored + dropped, twice: stored - once, causes: drops.map(({ cause }) => cause) };
  };
  await expect
    .poll(() => account("flood", "node"), { timeout: 45_000, interval: 500 })
    .toEqual({ total: result, twice: 0, causes: expect.arrayContaining(["buffers-full"]) });
  expect((await account("flood", "node")).causes).not.toContain("write-failed");
  await expect
    .poll(() => account("posted", "console"), { timeout: 45_000 })
    .toMatchObject({ total: posted, twice: 0 });
}, 180_000);
