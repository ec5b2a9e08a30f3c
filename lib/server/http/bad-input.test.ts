import { request as httpRequest } from "node:http";
import { afterAll, beforeAll, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { features } from "../../features";
import { configData, parseConfig } from "../../features/parse-config";
import { apiUrl } from "../../model/api/url";
import { spawnConsole, type ConsoleProcess } from "../../test-support/cli";
import { createTestDatabase, type TestDatabase } from "../../test-support/database";
import { countJobs } from "../../test-support/jobs";
import { encodeCursor } from "../paging";
import { loadRoutes } from "../routes";

const routes = await loadRoutes(features);

const ODD_NAME = "50% of a/b ?#é";
const MIB = 2 ** 20;

let db: TestDatabase;
let box: ConsoleProcess;

beforeAll(async () => {
  db = await createTestDatabase();
  const config = parseConfig({ tasks: [{ name: "send-mail", run() {} }], queues: { [ODD_NAME]: {} } });
  await publishCatalogue(db.sql, configData(config), "1");
  box = await spawnConsole({ databaseUrl: db.url });
});
afterAll(async () => {
  await box.stop();
  await db.drop();
});

const job = (fields) => ({ task: "send-mail", ...fields });
const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const bulk = (fields) => ({ target: "jobs", action: "cancel", filter: {}, ...fields });

async function countStored() {
  const rows = await db.sql`
    select from signalbox.override
    union all select from signalbox.bulk union all select from signalbox.audit`;
  return rows.length + (await countJobs(db.sql));
}

test.each([
  ["GET", "/no-such", undefined, 404, "no route /api/v1/no-such"],
  ["DELETE", "/jobs", undefined, 405, "takes GET, POST"],
  ["GET", "/jobs?stat=ready", undefined, 400, 'unknown key "stat". Did you mean "state"?'],
  ["GET", "/jobs?__proto__=1", undefined, 400, "__proto__"],
  ["GET", "/jobs?state=runing", undefined, 400, 'Did you mean "running"?'],
  ["GET", "/jobs?state=failed&order=due", undefined, 400, "order:"],
  ["GET", "/jobs?task=a&task=b", undefined, 400, "task:"],
  ["GET", "/jobs?limit=1001", undefined, 400, "limit: expected a whole number from 1 to 1000"],
  ["GET", "/jobs?limit=0", undefined, 400, "limit:"],
  ["GET", "/jobs?limit=1.5", undefined, 400, "limit:"],
  ["GET", "/jobs?cursor=nonsense", undefined, 400, "cursor:"],
  ["GET", `/jobs?cursor=${encodeCursor(["due", null])}`, undefined, 400, "cursor:"],
  [
    "GET",
    `/jobs?cursor=${encodeCursor(["newest", ["0000-01-01T00:00:00Z", "1"]])}`,
    undefined,
    400,
    "cursor:",
  ],
  ["GET", "/jobs?from=yesterday", undefined, 400, "from: expected a time in ISO 8601"],
  ["GET", "/jobs?parent=x", undefined, 400, "parent: expected an id"],
  ["GET", "/jobs?q=%00", undefined, 400, "q: cannot hold a NUL"],
  ["GET", "/jobs/abc", undefined, 400, "id: expected an id"],
  ["GET", "/jobs/9223372036854775808", undefined, 400, "id: expected an id"],
  ["GET", "/jobs/404", undefined, 404, "no job 404"],
  ["GET", "/jobs/404/stack", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/profile", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/profile", { for: "soon" }, 400, "for: expected a duration such as"],
  ["POST", "/jobs/404/profile", { for: "1h" }, 400, "for: expected a duration from 100 ms to 30 s"],
  ["POST", "/jobs/404/kill", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/cancel", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/rerun", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/run-now", undefined, 404, "no job 404"],
  ["POST", "/jobs/404/kill", { force: true }, 400, 'unknown key "force"'],
  ["PATCH", "/jobs/404", { priority: "high" }, 400, "priority:"],
  ["POST", "/jobs", '{"task": ', 400, "not valid JSON"],
  ["POST", "/jobs", "[]", 400, "expected object"],
  ["POST", "/jobs", undefined, 400, "task:"],
  [
    "POST",
    "/jobs",
    { task: "sned-mail" },
    400,
    'task: There is no task "sned-mail". The nearest is "send-mail"',
  ],
  ["POST", "/jobs", { task: "signalbox.send" }, 400, "no task"],
  ["POST", "/jobs", { task: "x".repeat(201) }, 400, "limit of 200 characters"],
  ["POST", "/jobs", job({ queue: "defualt" }), 400, 'The nearest is "default"'],
  ["POST", "/jobs", job({ priorty: 1 }), 400, 'Did you mean "priority"?'],
  ["POST", "/jobs", job({ priority: 2 ** 31 }), 400, "priority: expected a whole number"],
  ["POST", "/jobs", job({ runAt: "2030-02-30T00:00:00Z" }), 400, "runAt:"],
  ["POST", "/jobs", job({ key: "a\0" }), 400, "key: cannot hold a NUL"],
  ["POST", "/jobs", job({ payload: "x".repeat(MIB) }), 413, "limit of 1 MiB"],
  ["POST", "/jobs", `{"task":"send-mail","payload":${nested(65)}}`, 400, "limit of 64 levels"],
  [
    "POST",
    "/jobs",
    `{"task":"send-mail","payload":{"a":${nested(50_000)},"a":1}}`,
    400,
    "limit of 64 levels",
  ],
  ["POST", "/jobs/batch", { jobs: [job(), { task: "nope" }] }, 400, "jobs[1].task:"],
  ["POST", "/jobs/batch", { jobs: [job(), job({ priority: 0.5 })] }, 400, "jobs[1].priority:"],
  ["POST", "/jobs/batch", { jobs: [job(), job({ payload: "x".repeat(MIB) })] }, 413, "jobs[1].payload"],
  ["POST", "/jobs/batch", { jobs: Array(10_001).fill(job()) }, 400, "limit of 10000"],
  ["POST", "/jobs/batch", job({ payload: "x".repeat(32 * MIB) }), 413, "limit of 32 MiB"],
  ["POST", "/session", { token: "x".repeat(MIB) }, 413, "limit of 16 KiB"],
  ["PATCH", "/queues/defualt", { paused: true }, 404, 'The nearest is "default"'],
  ["PATCH", "/queues/100%", { paused: true }, 400, "name: is not percent-encoded"],
  ["PATCH", "/queues/%00", { paused: true }, 400, "name: cannot hold a NUL"],
  ["PATCH", "/queues/default", {}, 400, "expected at least one of paused, prefetch"],
  ["PATCH", "/queues/default", { paused: "yes" }, 400, "paused: expected true or false"],
  ["PATCH", "/queues/default", { paused: true, prefetch: -1 }, 400, "from 0 to 10000"],
  ["PATCH", "/pools/default", { workers: 2.5 }, 400, "workers: expected a whole number from 0 to 256"],
  ["PATCH", "/pools/nope", { workers: 2 }, 404, 'no pool "nope"'],
  ["PATCH", "/tasks/nope", { paused: true }, 404, 'no task "nope"'],
  ["POST", "/nodes/nope/pause", undefined, 404, 'no node "nope"'],
  ["GET", "/series?range=1y", undefined, 400, "range:"],
  ["GET", "/overview?verbose=1", undefined, 400, 'unknown key "verbose"'],
  ["POST", "/bulk", bulk({ filter: undefined }), 400, "filter:"],
  ["POST", "/bulk", bulk({ filter: { tsk: "a" } }), 400, 'filter: unknown key "tsk". Did you mean "task"?'],
  ["POST", "/bulk", bulk({ filter: { task: "" } }), 400, "filter.task: cannot be empty"],
  ["POST", "/bulk", bulk({ filter: { state: [] } }), 400, "filter.state: cannot be empty"],
  ["POST", "/bulk", bulk({ filter: { ids: ["1", "x"] } }), 400, "filter.ids[1]:"],
  [
    "POST",
    "/bulk",
    '{"target":"jobs","action":"cancel","filter":{"__proto__":{"task":"a"}}}',
    400,
    "__proto__",
  ],
  ["POST", "/bulk", bulk({ action: "delete" }), 400, "action: expected one of kill, cancel, rerun"],
  ["POST", "/bulk", bulk({ options: { render: true } }), 400, "options:"],
  ["POST", "/bulk", bulk({ dryRun: "true" }), 400, "dryRun:"],
  ["GET", "/bulk/404", undefined, 404, "no bulk action 404"],
  ["POST", "/bulk/404/stop", undefined, 404, "no bulk action 404"],
])("%# %s %s is refused, and stores nothing", async (method, path, body, status, message) => {
  const before = await countStored();
  const reply = await box.api.request(method, path, body);
  expect([reply.status, reply.body]).toEqual([
    status,
    { error: { code: expect.any(String), message: expect.stringContaining(message) } },
  ]);
  expect(await countStored()).toBe(before);
});

test("a body past the limit is refused before it has all been sent", async () => {
  const send = (headers, chunks) =>
    new Promise((resolve, reject) => {
      const options = { method: "POST", headers: { authorization: `Bearer ${box.token}`, ...headers } };
      const request = httpRequest(box.url + apiUrl("/jobs"), options, (reply) => {
        resolve(reply.statusCode);
        request.destroy();
      }).on("error", reject);
      for (let count = 0; count < chunks; count++) request.write(Buffer.alloc(MIB, " "));
    });
  expect(await send({ "content-length": 1024 * MIB }, 1)).toBe(413);
  expect(await send({ "transfer-encoding": "chunked" }, 33)).toBe(413);
});

test("no route answers odd input with a fault of its own", async () => {
  for (const { method, path } of routes.filter((route) => route.path !== "/stream")) {
    for (const param of ["0", "%00", "%27%3B--", "9".repeat(30)]) {
      for (const body of method === "GET" ? [undefined] : ["null", "7", "{}"]) {
        const { status } = await box.api.request(method, path.replace(/:\w+/g, param), body);
        expect(status, `${method} ${path} ${param} ${body}`).toBeLessThan(500);
      }
    }
  }
  expect(box.output()).not.toMatch(/ error /);
});

test("a name may hold any character, once percent-encoded", async () => {
  const path = apiUrl("/queues/:name", { params: { name: ODD_NAME } }).replace("/api/v1", "");
  expect(await box.api.patch(path, { paused: true })).toMatchObject({ name: ODD_NAME, paused: true });
  const { items } = await box.api.get(`/audit?target=${encodeURIComponent(ODD_NAME)}`);
  expect(items).toMatchObject([{ actor: "admin", action: "queue.pause", target: ODD_NAME }]);
});
