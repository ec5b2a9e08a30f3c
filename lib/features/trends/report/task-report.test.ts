import { afterAll, beforeAll, expect, test } from "vitest";
import { startDesk, startHost, type Desk, type Host } from "../../../test-support/steady-load";
import { until } from "../../../test-support/until";

let desk: Desk;
let host: Host;
let stop: () => Promise<void>;

beforeAll(async () => {
  host = await startHost(200);
  desk = await startDesk(
    `
    import { execSync } from "node:child_process";
    const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };
    const call = async () => (await fetch("${host.url}/path")).text();
    export default {
      rules: [{ name: "Check", table: "public.ticket", on: ["insert"], when: "before", task: "check" }],
      tasks: [
        { name: "blocks", run: () => void execSync("sleep 0.3") },
        { name: "streams", async run(_, ctx) { for await (const rows of ctx.sql\`select generate_series(1, 2)\`.cursor()) await call(); } },
        { name: "fails", retries: 0, run: (_, ctx) => ctx.sql\`select 1 / (random() * 0)::int from pg_sleep(0.3)\` },
        { name: "computes", io: true, async run() { await null; spin(150); } },
        { name: "calls", io: true, run: call },
        { name: "check", run: async (_, ctx) => void (await ctx.sql\`select pg_sleep(0.3)\`) },
      ] };`,
    (work) => (stop = work),
  );
  desk.own(host);
  await desk.engine.sql`create table public.ticket (id int primary key)`;
  await desk.engine.startNode();
});
afterAll(() => stop());

/** Repeats the work until the task's largest part is this one, since a first run is mostly a cold start. */
function spendsMostOn(
  task: string,
  part: object,
  work: () => Promise<unknown> = () => desk.engine.run(task),
) {
  return until(`${task} spends most on ${JSON.stringify(part)}`, async () => {
    await work();
    const { timeSpent } = await desk.api.get(`/tasks/${task}`);
    expect(timeSpent[0]).toMatchObject(part);
    return timeSpent;
  });
}

test("a blocking call, a host under an open cursor, a statement that fails and a sync rule each get their time", async () => {
  let id = 0;
  await Promise.all([
    spendsMostOn("blocks", { kind: "other", name: expect.stringContaining("blocked in a call") }),
    spendsMostOn("streams", { kind: "http", name: host.name }),
    spendsMostOn("fails", { kind: "sql", name: "select ? / (random() * ?)::int from pg_sleep(?)" }),
    spendsMostOn("check", { kind: "sql", name: "select pg_sleep(?)" }, () =>
      desk.engine.box.write({ table: "public.ticket", op: "insert", values: { id: ++id } }),
    ),
  ]);
});

test("in a shared worker, the CPU goes to the task that computes", async () => {
  const both = () => Promise.all(["calls", "computes"].map((task) => desk.engine.run(task)));
  await both();
  const cpuOf = async (task) =>
    (await desk.api.get(`/tasks/${task}`)).timeSpent.find(({ kind }) => kind === "cpu");
  await spendsMostOn("calls", { kind: "http", name: host.name }, both);
  await until("the CPU is split", async () => {
    await both();
    return (await cpuOf("computes")).meanMs > 2 * ((await cpuOf("calls"))?.meanMs ?? 0);
  });
});

test("the metrics have each worker's memory and CPU", async () => {
  await desk.engine.run("blocks");
  await expect
    .poll(() => desk.api.get("/metrics"))
    .toMatch(/^signalbox_worker_memory_bytes\{.*worker="default-\d".*\} \d{8,}$/m);
  await expect.poll(() => desk.api.get("/metrics")).toMatch(/^signalbox_worker_cpu_cores\{.*\} [\d.]+$/m);
});

test("a task that nobody knows is a clear error", async () => {
  const reply = await desk.api.request("GET", "/tasks/blcks");
  expect(reply).toMatchObject({
    status: 404,
    body: { error: { message: expect.stringContaining("blocks") } },
  });
});
