import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { Webhook } from "standardwebhooks";
import { afterAll, beforeAll, expect, test } from "vitest";
import { publishConsoleAddress } from "../../lib/engine/store/waiting/callbacks";
import { createEngine, type Engine } from "../../lib/test-support/engine";
import { startLocalConsole, type LocalConsole } from "../../lib/test-support/local-console";
import { spawnProcess, type TestProcess } from "../../lib/test-support/processes";

const here = (name: string) => fileURLToPath(new URL(name, import.meta.url));
const newSecret = () => `whsec_${randomBytes(32).toString("base64")}`;
const SCORER_SECRET = newSecret();

let engine: Engine, server: LocalConsole, service: TestProcess, url: string;
beforeAll(async () => {
  service = spawnProcess("python3", ["-I", "-S", here("service.py"), "0"], { env: { SCORER_SECRET } });
  url = `${(await service.waitForOutput(/Listening on (\S+)\n/))[1]}/score`;
  engine = await createEngine(readFileSync(here("signalbox.config.ts"), "utf8"));
  server = await startLocalConsole(engine.url);
  await publishConsoleAddress(engine.sql, server.url);
  await engine.startNode({ env: { SCORER_URL: url, SCORER_SECRET } });
});
afterAll(() => Promise.all([service.stop(), server.stop().then(engine.stop)]));

const outcomes = (job) => job.attempts.map(({ outcome }) => outcome);

test("a job completes with the reply, and a long number goes there and back", async () => {
  const [{ id }] =
    await engine.sql`select signalbox.enqueue('score', '{"id": 12345678901234567891, "text": "naïve café"}') as id`;
  expect(await engine.job(id)).toMatchObject({ state: "completed", result: { words: 2 } });
  const response = await fetch(`${server.url}/api/v1/jobs/${id}`, {
    headers: { authorization: `Bearer ${server.token}` },
  });
  expect(await response.text()).toContain('"result":{"id": 12345678901234567891, "words": 2}');
});

test("a job that fails is retried under the same id", async () => {
  const from = service.stdout().length;
  const job = await engine.run("score", { text: "a b c", failures: 1 });
  expect(outcomes(job)).toEqual(["failed", "completed"]);
  expect(job.attempts[0].error.message).toMatch(/500 Internal Server Error.*the model is not loaded yet/);
  await expect.poll(() => service.stdout().slice(from)).toMatch(/Attempt 1 at (msg_\w+)\nAttempt 2 at \1\n/);
});

test("a job is killed while the service works on it, and is not retried", async () => {
  const from = service.stdout().length;
  const id = await engine.box.enqueue("score", { text: "slow", seconds: 600 });
  await engine.job(id, "running");
  await expect.poll(() => service.stdout().slice(from)).toContain("Attempt 1");
  await engine.kill(id);
  expect(outcomes(await engine.job(id))).toEqual(["killed"]);
});

test("a job finishes later by callback, also after a failure that was called back", async () => {
  const job = await engine.run("score", { text: "a b c d", later: true, failures: 1, seconds: 0.2 });
  expect(outcomes(job)).toEqual(["continued", "failed", "continued", "completed"]);
  expect(job.attempts[1].error.message).toContain("the model is not loaded yet");
  expect(job.result).toEqual({ id: null, words: 4 });
});

test.each([
  ["its own secret", SCORER_SECRET, 0, 200],
  ["another secret", newSecret(), 0, 401],
  ["a time an hour ago", SCORER_SECRET, -3_600_000, 401],
  ["a time an hour ahead", SCORER_SECRET, 3_600_000, 401],
])("the service answers a request signed with %s", async (_what, secret, offsetMs, status) => {
  const [body, at] = ['{"text": "a"}', new Date(Date.now() + offsetMs)];
  const headers = {
    "webhook-id": "msg_1",
    "webhook-timestamp": String(Math.floor(at.getTime() / 1000)),
    "webhook-signature": new Webhook(secret).sign("msg_1", at, body),
  };
  expect((await fetch(url, { method: "POST", headers, body })).status).toBe(status);
});
