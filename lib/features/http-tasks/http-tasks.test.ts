import { randomBytes } from "node:crypto";
import type { ServerResponse } from "node:http";
import { Webhook } from "standardwebhooks";
import { afterAll, afterEach, beforeAll, describe, expect, test, vi } from "vitest";
import { defineTask } from "../../define";
import { publishConsoleAddress } from "../../engine/store/waiting/callbacks";
import { runTask } from "../../public-testing";
import { runCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { findingsApi } from "../../test-support/findings-api";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { startWebhookReceiver, type WebhookReceiver } from "../../test-support/receivers";
import { until } from "../../test-support/until";
import { getJobJson } from "../jobs/get-job";
import { parseConfig } from "../parse-config";
import { callService } from "./call-service";

const SECRET = `whsec_${randomBytes(32).toString("base64")}`;
const PATH = "/private";

const configFor = (url: string) => `
const http = { url: "${url}${PATH}", secret: "${SECRET}" };
export default {
  deliveries: { webhook: { allowHosts: ["127.0.0.1"] } },
  stuckAfter: "500ms",
  pools: { default: { workers: 1, burst: 0 } },
  tasks: [
    { name: "call", retries: 1, backoff: 1, http },
    { name: "call-later", backoff: "1h", http },
    { name: "brief", retries: 0, timeout: "2s", http },
    { name: "hang", http },
    { name: "limited", concurrency: 40, http },
    { name: "impatient", retries: 1, backoff: 1, http: { ...http, callbackTimeout: 50 } },
    { name: "no-url", retries: 0, http: { url: { env: "MISSING_URL" }, secret: { env: "BAD_SECRET" } } },
    { name: "bad-secret", retries: 0, http: { ...http, secret: { env: "BAD_SECRET" } } },
    { name: "rows", report: true, http },
    { name: "fan", run: (_, ctx) => ctx.fanOut({ targets: [7], stages: ["call", "call"] }) },
    { name: "hand", run: (_, ctx) => ctx.handOff("call", { handed: true }) },
  ],
};`;
const env = { BAD_SECRET: "hunter2-hunter2" };

let engine: Engine, server: LocalConsole, service: WebhookReceiver, host: string;
beforeAll(async () => {
  service = await startWebhookReceiver();
  host = new URL(service.url).host;
  engine = await createEngine(configFor(service.url));
  [server] = await Promise.all([startLocalConsole(engine.url), engine.startNode({ env })]);
  await publishConsoleAddress(engine.sql, server.url);
});
afterAll(() => Promise.all([service.stop(), server.stop().then(engine.stop)]));

/** Sets how the service answers, and returns the requests that it gets from now on. */
function answer(reply: (response: ServerResponse, count: number) => unknown) {
  const from = service.requests(PATH).length;
  const requests = () => service.requests(PATH).slice(from);
  service.answers.set(PATH, (response) => void reply(response, requests().length));
  return requests;
}
const callBack = (request, body: string) =>
  fetch(request.headers["signalbox-callback"], { method: "POST", body });
const outcomes = (job) => job.attempts.map(({ outcome }) => outcome);
const idsOf = (requests) => new Set(requests.map(({ headers }) => headers["webhook-id"]));

test("the payload is signed, and it and the result pass unchanged", async () => {
  const text = '{"z": 12345678901234567891, "2": 0.10000000000000000001, "1": "\\u0000 é"}';
  const requests = answer((response) => response.end(`${text}\n`));
  const [{ id }] =
    await engine.sql`select signalbox.add_job(signalbox.job_of('call', ${text}::text::json)) as id`;
  await engine.job(id, "completed");
  const [{ body, headers }] = requests();
  expect(body.toString()).toBe(text);
  expect(() => new Webhook(SECRET).verify(body, headers as Record<string, string>)).not.toThrow();
  expect(headers).toMatchObject({ "signalbox-job": id, "signalbox-task": "call", "signalbox-attempt": "1" });
  expect(await getJobJson(engine.sql, id)).toContain(`"result":${text}}`);
});

test("a job that was handed off sends its new payload, and an empty reply is no result", async () => {
  const requests = answer((response) => response.writeHead(204).end());
  expect(await engine.run("hand")).toMatchObject({ state: "completed", result: null });
  expect(requests()[0].body.toString()).toBe('{"handed":true}');
});

test("each stage of a work item is a call of its own, and gets the result before it", async () => {
  const requests = answer((response) => response.end('{\n"id": 12345678901234567891}'));
  expect((await engine.run("fan")).state).toBe("completed");
  expect(JSON.parse(requests()[0].body.toString())).toMatchObject({ target: 7 });
  expect(requests()[1].body.toString()).toContain("12345678901234567891");
  expect(idsOf(requests()).size).toBe(2);
});

test("a subscription sends the service's rows, with every digit of an id", async () => {
  const requests = answer((response) => response.end('[{"id": 12345678901234567891}]'));
  const destination = { type: "webhook", url: `${service.url}/report` };
  const subscription = {
    name: "rows",
    task: "rows",
    cron: "0 0 29 2 *",
    params: { day: { $relative: "yesterday" } },
    destination,
  };
  const { id } = await server.api.post("/subscriptions", subscription);
  await server.api.post(`/subscriptions/${id}/run-now`, {});
  const report = await until("the report has come", () => service.accepted("/report")[0]);
  expect(JSON.parse(requests()[0].body.toString())).toEqual({ day: expect.stringMatching(/^\d{4}-/) });
  expect(report.body.toString()).toContain("12345678901234567891");
});

test("a preview sends the report's params", async () => {
  const requests = answer((response) => response.end('[{"id": 1}]'));
  const { rows } = await server.api.post("/reports/preview", { task: "rows", params: { region: "north" } });
  expect([rows, requests()[0].body.toString()]).toEqual([[["1"]], '{"region":"north"}']);
});

const endless = (response: ServerResponse) => {
  const write = () => response.write(" ".repeat(65_536), (error) => error || write());
  write();
};

test.each([
  ["a 503", (r) => r.writeHead(503).end("busy"), 2, "http-503", /answered 503 Service Unavailable: busy/],
  ["a 429", (r) => r.writeHead(429).end(), 2, "http-429", /answered 429/],
  ["a 404", (r) => r.writeHead(404).end(`Cannot POST ${PATH} ${SECRET}`), 1, "http-404", /Cannot POST \/…/],
  ["a redirect", (r) => r.writeHead(307, { location: `${PATH}/` }).end(), 1, "redirect", /not followed/],
  [
    "a page",
    (r) => r.setHeader("content-type", "text/html").end(PATH),
    2,
    "reply-not-json",
    /not JSON.*text\/html/,
  ],
  ["other bytes", (r) => r.end(Buffer.from([34, 0xff, 34])), 2, "reply-not-json", /not JSON in UTF-8/],
  ["an endless stream", endless, 2, "reply-too-large", /too large.*1 MiB/],
  ["deep nesting", (r) => r.end("[".repeat(99) + "]".repeat(99)), 2, "reply-too-large", /nested deeper/],
  ["half a reply", (r) => r.write("12", () => r.destroy()), 2, "reply-incomplete", /broke off/],
])("%s fails the attempt with its cause", async (_what, reply, tries, code, message) => {
  const requests = answer(reply);
  const job = await engine.run("call");
  expect(outcomes(job)).toEqual(Array(tries).fill("failed"));
  expect(job.error).toMatchObject({ name: "HttpTaskError", code, message: expect.stringMatching(message) });
  expect(job.error.message).toContain(host);
  expect(JSON.stringify(job)).not.toContain(PATH);
  expect(JSON.stringify(job)).not.toContain(SECRET.slice(6));
  expect(idsOf(requests()).size).toBe(1);
});

test("Retry-After sets the wait, and a replaced payload is no repeat", async () => {
  const requests = answer((r, count) =>
    count === 1 ? r.writeHead(429, { "retry-after": "36000" }).end() : r.end(),
  );
  const id = await engine.box.enqueue("call-later", { n: 1 }, { key: "k" });
  const waiting = await engine.job(id, "scheduled");
  expect(Date.parse(waiting.runAt) - Date.parse(waiting.createdAt)).toBeGreaterThanOrEqual(36_000_000);
  expect(await engine.box.enqueue("call-later", { n: 2 }, { key: "k", keyMode: "replace" })).toBe(id);
  await engine.job(id, "completed");
  expect(idsOf(requests()).size).toBe(2);
});

test("a timeout aborts the request, and says how far it had come", async () => {
  let closed = false;
  answer((response) => response.on("close", () => (closed = true)).write("["));
  const job = await engine.run("brief");
  expect(outcomes(job)).toEqual(["timeout"]);
  expect(job.error.message).toBe(`Timed out after 2 s. The reply from ${host} has begun, but has not ended.`);
  await until("the request is aborted", () => closed);
});

describe("with the clock in hand", () => {
  afterEach(() => void vi.useRealTimers());

  test("a reply that never ends fails 30 s after its start", async () => {
    answer((response) => response.write("1"));
    const { signal } = new AbortController();
    const onStatus = () => {
      vi.useFakeTimers({ toFake: ["setTimeout"] });
      setImmediate(() => vi.advanceTimersByTime(30_000));
    };
    const call = { url: service.url + PATH, secret: SECRET, id: "msg_1", payload: "{}", headers: {} };
    await expect(callService({ ...call, signal, onStatus })).rejects.toMatchObject({
      code: "reply-never-ended",
    });
  });
});

test("a 202 parks the job until the callback, whose JSON is the result", async () => {
  const requests = answer((response) => response.writeHead(202).end("Accepted"));
  const id = await engine.box.enqueue("call");
  await engine.job(id, "parked");
  await callBack(requests()[0], '{\n"id": 12345678901234567891}');
  await engine.job(id, "completed");
  expect(await getJobJson(engine.sql, id)).toContain('"result":{ "id": 12345678901234567891}}');
  expect(requests()).toHaveLength(1);
});

test("a callback that comes before the 202 is kept", async () => {
  const requests = answer((r) => callBack(requests()[0], "null").then(() => r.writeHead(202).end()));
  expect(outcomes(await engine.run("call"))).toEqual(["continued", "completed"]);
});

test("a callback that never comes spends a retry, which asks again under the same id", async () => {
  const requests = answer((response) => response.writeHead(202).end());
  const job = await engine.run("impatient");
  expect(outcomes(job)).toEqual(["continued", "failed", "continued", "failed"]);
  expect(job.error.code).toBe("callback-timeout");
  expect([requests().length, idsOf(requests()).size]).toEqual([2, 1]);
});

test("a callback may fail the job for good", async () => {
  const body = '{"signalbox-error": "no such model", "permanent": true}';
  const requests = answer((r) => callBack(requests()[0], body).then(() => r.writeHead(202).end()));
  const job = await engine.run("call");
  expect([outcomes(job), job.error.code]).toEqual([["continued", "failed"], "callback-error"]);
});

test("jobs share a process under their limit, and a kill of one leaves the others", async () => {
  const open: ServerResponse[] = [];
  const requests = answer((response) => open.push(response));
  const ids = await engine.box.enqueueMany(Array.from({ length: 50 }, () => ({ task: "limited" })));
  await engine.statesAre("limited", { running: 40, ready: 10 });
  await until("all have called", () => open.length === 40);
  const killed = String(requests()[0].headers["signalbox-job"]);
  await engine.kill(killed);
  service.answers.set(PATH, 200);
  for (const response of open) response.end();
  const jobs = await Promise.all(ids.filter((id) => id !== killed).map((id) => engine.job(id, "completed")));
  expect((await engine.job(killed)).state).toBe("killed");
  expect(new Set(jobs.map((job) => job.attempts[0].worker)).size).toBeLessThanOrEqual(5);
  expect(idsOf(requests()).size).toBe(50);
});

test("a stuck job's finding names the host, and nothing stored has the path or the secret", async () => {
  answer(() => {});
  const id = await engine.box.enqueue("hang");
  const finding = await findingsApi(server.api).raised(
    "stuck-job",
    new RegExp(`hang.*awaiting a reply from ${host}`),
  );
  expect(finding.evidence.code).toBeUndefined();
  await engine.kill(id);
  const job = await engine.job(id);
  expect(job.attempts[0].stack).toMatchObject({ mode: "awaiting", frames: [], host });
  const stored = JSON.stringify([
    finding,
    job,
    await engine.sql`select * from signalbox.catalogue`,
    await server.api.get("/tasks"),
  ]);
  for (const secret of [PATH, SECRET.slice(6)]) expect(stored).not.toContain(secret);
});

test("a missing variable and a bad secret are named by the job and by check", async () => {
  const noUrl =
    "Cannot take the URL from the environment variable MISSING_URL: it is not set in this process";
  const badSecret = 'Cannot sign with the environment variable BAD_SECRET: expected "whsec_"';
  expect((await engine.run("no-url")).error.message).toBe(noUrl);
  expect((await engine.run("bad-secret")).error.message).toContain(badSecret);
  const { code, output } = await runCli(["check"], { databaseUrl: engine.url, project: engine.project, env });
  expect(code).toBe(1);
  expect(output).toContain(`Task no-url: ${noUrl}`);
  expect(output).toContain(`Task bad-secret: ${badSecret}`);
  expect(output).not.toContain("hunter2");
});

const http = { url: "https://example.com/x", secret: SECRET };
test.each([
  [{ http, run() {} }, "tasks[0].http: cannot go with run"],
  [{ http: "https://example.com" }, "tasks[0].http: expected { url, secret }"],
  [{ http: { url: http.url } }, 'tasks[0].http.secret: expected "whsec_…", or { env: "NAME" }'],
  [{ http: { ...http, secret: "whsec_c2hvcnQ=" } }, "expected a key of 24 to 64 bytes, not 5"],
  [
    { http: { ...http, secret: { env: SECRET } } },
    "http.secret.env: expected the name of an environment variable",
  ],
  [{ http: { ...http, url: "scorer:8000" } }, "http.url: expected a URL"],
  [{ http: { ...http, callbackTimeot: 1 } }, 'Did you mean "callbackTimeout"'],
])("the config refuses %#", (task, message) => {
  expect(() => parseConfig({ tasks: [{ name: "t", ...task }] })).toThrow(message);
});

test("the config refuses a sync rule whose task has http", () => {
  const rules = [{ name: "r", table: "t", on: ["insert"], when: "before", task: "t" }];
  expect(() => parseConfig({ tasks: [{ name: "t", http }], rules })).toThrow("cannot have http");
});

test("runTask makes the real request, and gives a 202 as a turn", async () => {
  const task = defineTask({ name: "t", http: { url: service.url + PATH, secret: SECRET } });
  const reply = '{"id": -12345678901234567891, "note": "\\"12345678901234567891", "n": 1e21}';
  const requests = answer((response, count) => response.writeHead(count === 1 ? 200 : 202).end(reply));
  const { result } = await runTask(task, { a: 1 });
  expect(result).toEqual({ id: "-12345678901234567891", note: '"12345678901234567891', n: 1e21 });
  expect((await runTask(task, { a: 1 })).turn?.call).toBe("waitFor");
  expect((await runTask(task, { a: 1 }, { resumed: { data: 7 } })).result).toBe(7);
  expect(idsOf(requests()).size).toBe(2);
});
