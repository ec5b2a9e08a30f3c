// @module-tag slow
import { request } from "node:http";
import { Readable } from "node:stream";
import { afterAll, beforeAll, expect, test } from "vitest";
import { spawnStart, TEST_TOKEN } from "../test-support/cli";
import { createEngine, type Engine } from "../test-support/engine";
import { countJobs } from "../test-support/jobs";
import { until } from "../test-support/until";

const MIB = 2 ** 20;
let engine: Engine;
let app;

// The console, the node and each worker get a heap that could not hold what is sent to them.
beforeAll(async () => {
  engine = await createEngine(`
    const MIB = 2 ** 20;
    export default { workerMemoryMb: 400, deliveries: { file: { root: "out" } }, tasks: [
      { name: "echo", run: (payload) => payload },
      { name: "result", run: () => "x".repeat(MIB + 1) },
      { name: "report", run: () => ({ filename: "a.bin", contentType: "text/plain", body: Buffer.alloc(25 * MIB + 1) }) },
      { name: "list", run: (_, ctx) => ctx.fanOut({ targets: Array(1_000_001).fill(0), stages: ["echo"] }) },
      { name: "error", retries: 0, run() { throw new Error("x".repeat(8 * MIB)); } },
      { name: "log", run(_, ctx) { for (let line = 0; line < 20_000; line++) ctx.log("x".repeat(20_000), line); } },
    ] }`);
  app = await spawnStart({
    databaseUrl: engine.url,
    project: engine.project,
    env: { NODE_OPTIONS: "--max-old-space-size=192" },
  });
});
afterAll(async () => {
  expect((await engine.run("echo", 1)).result, "it has survived").toBe(1);
  expect(await app.stop()).toMatchObject({ code: 0 });
  await engine.stop();
});

const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const job = (payload: string) => `{"task":"echo","payload":${payload}}`;

test.each([
  ["a payload past 1 MiB", "/jobs", () => job(`"${"x".repeat(MIB)}"`), /1 MiB/],
  ["a payload of 30 MiB of empty objects", "/jobs", () => job(`[${"{},".repeat(10 * MIB)}0]`), /1 MiB/],
  ["the same in a batch", "/jobs/batch", () => `{"jobs":[${job(`[${"{},".repeat(10 * MIB)}0]`)}]}`, /limit/],
  [
    "the same as an event",
    "/events",
    () => `{"events":[{"name":"e","data":[${"{},".repeat(10 * MIB)}0]}]}`,
    /limit/,
  ],
  ["65 levels", "/jobs", () => job(nested(65)), /64/],
  ["15 million levels", "/jobs/batch", () => `{"jobs":[${job(nested(15 * MIB))}]}`, /64/],
  ["a name of 201 characters", "/jobs", () => JSON.stringify({ task: "x".repeat(201) }), /200/],
  ["10,001 jobs", "/jobs/batch", () => `{"jobs":[${Array(10_001).fill(job("0"))}]}`, /10,?000/],
  ["a million jobs", "/jobs/batch", () => `{"jobs":[${Array(10 ** 6).fill('{"task":"echo"}')}]}`, /limit/],
])("%s is refused, with the limit", async (_, path, body, limit) => {
  const before = await countJobs(engine.sql);
  const reply = await app.api.request("POST", path, body());
  expect([[400, 413].includes(reply.status), reply.body.error?.message]).toEqual([
    true,
    expect.stringMatching(limit),
  ]);
  expect(await countJobs(engine.sql)).toBe(before);
});

test.each(["/jobs/batch", "/subscriptions/import"])(
  "a body without end to %s is cut off past 32 MiB",
  async (path) => {
    let sent = 0;
    function* chunks() {
      for (const chunk = Buffer.alloc(MIB, " "); sent < 1024; sent++) yield chunk;
    }
    const status = await new Promise((resolve, reject) => {
      const call = request(`${app.url}/api/v1${path}`, {
        method: "POST",
        headers: { authorization: `Bearer ${TEST_TOKEN}` },
      });
      call.on("error", reject).on("response", (reply) => {
        resolve(reply.statusCode);
        call.destroy();
      });
      Readable.from(chunks()).pipe(call);
    });
    expect([status, sent < 512]).toEqual([413, true]);
  },
);

test("what a handler makes is refused or cut", async () => {
  expect((await engine.run("result")).error.message).toMatch(/1 MiB/);
  expect((await engine.run("list")).error.message).toMatch(/1,?000,?000/);
  expect((await engine.run("error")).error.message.length).toBeLessThan(65 * 1024);
  const [{ logs: log, outcome }] = (await engine.run("log")).attempts;
  expect([outcome, JSON.stringify(log).length < 1.1 * MIB, log.at(-1).message.endsWith("19999")]).toEqual([
    "completed",
    true,
    true,
  ]);

  const subscription = {
    name: "Large",
    cron: "0 0 29 2 *",
    task: "report",
    destination: { type: "file", path: "a/" },
  };
  const { id } = await app.api.post(
    `/subscriptions/${(await app.api.post("/subscriptions", subscription)).id}/run-now`,
  );
  expect(await until("it has failed", async () => (await app.api.get(`/deliveries/${id}`)).error)).toMatch(
    /25 MiB/,
  );
});
