import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, expect, test } from "vitest";
import { createEngine, type Engine } from "../../../test-support/engine";
import { findJobs } from "../../../test-support/jobs";
import { startLocalConsole, type LocalConsole } from "../../../test-support/local-console";
import { until } from "../../../test-support/until";

// `ask` writes down each URL that it gives out. Its first attempt at each wait ends as `fault` says.
const CONFIG = `
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
const give = async (ctx) => {
  const callback = await ctx.callback();
  appendFileSync("urls-" + ctx.job.id, callback.token + "\\n");
  return callback;
};
const first = (name) => !existsSync(name) && (writeFileSync(name, ""), true);
async function ask({ fault = "throw", urls = 1, waitOn = 0, then, gated, timeout = "1h" }, ctx) {
  const isLast = ctx.resumed && (!then || ctx.resumed.data === "last");
  if (isLast) return ctx.resumed;
  if (ctx.resumed && then === "stored") {
    const token = readFileSync("urls-" + ctx.job.id, "utf8").trim().split("\\n").at(-1);
    return ctx.waitFor({ token }, { timeout });
  }
  const callbacks = [];
  while (callbacks.length < urls) callbacks.push(await give(ctx));
  if (first("tried-" + ctx.job.id + Boolean(ctx.resumed))) {
    if (fault === "throw") throw new Error("after giving the URL out");
    if (fault === "crash") process.kill(process.pid, "SIGKILL");
    if (fault === "hang") await ctx.sleep("1h");
    if (fault === "snooze") return ctx.snooze(1);
    if (fault === "hand-off") return ctx.handOff("ask", { fault: "none" });
    if (fault === "hand-over") return ctx.handOff("await", callbacks[0]);
  }
  while (gated && !existsSync("open-" + ctx.job.id)) await ctx.sleep(20);
  return ctx.waitFor(callbacks[waitOn], { timeout });
}
export default {
  lease: "6s",
  pools: { default: { workers: 2, burst: 0 } },
  tasks: [
    { name: "ask", backoff: 1, run: ask },
    { name: "ask-briefly", backoff: 1, timeout: "3s", run: ask },
    { name: "ask-later", backoff: "1h", run: ask },
    { name: "await", run: (callback, ctx) => ctx.resumed ?? ctx.waitFor(callback, { timeout: "1h" }) },
    { name: "start", run: (_, ctx) => ctx.handOff("ask", {}) },
    { name: "fan", run: (_, ctx) => ctx.fanOut({ targets: [1, 2], stages: ["ask"] }) },
  ],
};`;

let engine: Engine, server: LocalConsole, node;
beforeAll(async () => {
  engine = await createEngine(CONFIG);
  [node, server] = await Promise.all([engine.startNode(), startLocalConsole(engine.url)]);
});
afterAll(() => server.stop().then(engine.stop));

const tokensOf = (id, count) =>
  until(`job ${id} has given out ${count} URLs`, () => {
    const path = engine.project.path(`urls-${id}`);
    const tokens = existsSync(path) ? readFileSync(path, "utf8").trim().split("\n") : [];
    return tokens.length === count && tokens[0] !== "" && tokens;
  });

/** Whether it resumed the job, or the status of a refusal. */
async function post(token, data = "answer") {
  const reply = await fetch(`${server.url}/api/v1/callbacks/${token}`, {
    method: "POST",
    body: JSON.stringify(data),
  });
  const body = await reply.json();
  return reply.ok ? body.resumed : reply.status;
}

async function parkedWith(id, count) {
  const tokens = await tokensOf(id, count);
  await engine.job(id, "parked");
  return tokens;
}
const resultOf = async (id) => (await engine.job(id)).result;
const REFUSED = expect.toBeOneOf([404, 409]);

test.each([
  ["a throw", "ask", "throw"],
  ["a crash", "ask", "crash"],
  ["a timeout", "ask-briefly", "hang"],
  ["a snooze", "ask", "snooze"],
  ["a throw in a task that it was handed off to", "start", "throw"],
])("the URL from before %s resumes the wait, once", async (_, task, fault) => {
  const id = await engine.box.enqueue(task, { fault });
  const [old, own] = await parkedWith(id, 2);
  expect(await post(old)).toBe(true);
  expect([await post(own, "late"), await post(old, "again")]).toEqual([REFUSED, REFUSED]);
  expect(await resultOf(id)).toEqual({ data: "answer" });
});

test("each work item is resumed by its own first URL", async () => {
  const parent = await engine.box.enqueue("fan");
  const items = await until("both items exist", async () => {
    const rows = await findJobs(engine.sql, { state: "live", parentId: parent });
    return rows.length === 2 && rows.map(({ id }) => id);
  });
  for (const id of items) expect(await post((await parkedWith(id, 2))[0], id)).toBe(true);
  expect(await resultOf(parent)).toMatchObject({ completed: 2 });
  for (const id of items) expect(await resultOf(id)).toEqual({ data: id });
});

test("a post between the throw and the retry is kept for the wait", async () => {
  const id = await engine.box.enqueue("ask-later");
  const [old] = await tokensOf(id, 1);
  await engine.job(id, "scheduled");
  expect(await post(old)).toBe(false);
  await server.api.post(`/jobs/${id}/run-now`);
  expect(await resultOf(id)).toEqual({ data: "answer" });
});

test.each(["running", "parked"])("of two URLs posted at once to a %s retry, one is taken", async (state) => {
  const id = await engine.box.enqueue("ask", { gated: state === "running" });
  const tokens = await (state === "parked" ? parkedWith : tokensOf)(id, 2);
  const replies = await Promise.all(tokens.map((token) => post(token, token)));
  expect(replies).toContain(409);
  engine.project.write({ [`open-${id}`]: "" });
  expect(await resultOf(id)).toEqual({ data: tokens[replies.indexOf(state === "parked")] });
});

test("a URL of one wait never answers the next", async () => {
  const id = await engine.box.enqueue("ask", { then: "anew" });
  await post((await parkedWith(id, 2))[1]);
  const [first, second, third] = await parkedWith(id, 4);
  expect([await post(first), await post(second)]).toEqual([409, 409]);
  expect(await post(third, "last")).toBe(true);
  expect(await resultOf(id)).toEqual({ data: "last" });
});

test("a wait that times out closes all of its URLs", async () => {
  const id = await engine.box.enqueue("ask", { then: "anew" });
  const [old] = await parkedWith(id, 2);
  await engine.sql`update signalbox.callback set expires_at = now() where job_id = ${id} and state = 'awaited'`;
  await parkedWith(id, 4);
  expect(await post(old)).toBe(409);
});

test.each([0, 1, 2])("of several URLs, number %i answers the wait for the last one", async (index) => {
  const id = await engine.box.enqueue("ask", { urls: 2, waitOn: 1 });
  expect(await post((await parkedWith(id, 4))[index])).toBe(true);
  expect(await resultOf(id)).toEqual({ data: "answer" });
});

test("a URL asked for after the awaited one is kept for its own wait, from any attempt", async () => {
  const id = await engine.box.enqueue("ask", { urls: 2, then: "stored" });
  const [oldFirst, oldSecond, , second] = await parkedWith(id, 4);
  expect([await post(oldSecond, "last"), await post(second)]).toEqual([false, 409]);
  expect((await engine.box.getJob(id)).state).toBe("parked");
  expect(await post(oldFirst)).toBe(true);
  expect(await resultOf(id)).toEqual({ data: "last" });
});

test("a URL from before a hand-off answers only a wait that names it", async () => {
  const id = await engine.box.enqueue("ask", { fault: "hand-off" });
  const [before, own] = await parkedWith(id, 2);
  expect([await post(before), await post(own)]).toEqual([409, true]);

  const named = await engine.box.enqueue("ask", { fault: "hand-over" });
  expect(await post((await parkedWith(named, 1))[0])).toBe(true);
  expect(await resultOf(named)).toEqual({ data: "answer" });
});

test("a URL made for a payload that has been replaced is refused", async () => {
  const enqueue = (amount) => engine.box.enqueue("ask-later", { amount }, { key: "k", keyMode: "replace" });
  const id = await enqueue(5);
  await tokensOf(id, 1);
  await engine.job(id, "scheduled");
  expect(await enqueue(5000)).toBe(id);
  const [old, own] = await parkedWith(id, 2);
  expect([await post(old), await post(own)]).toEqual([409, true]);
});

test("the URLs of a killed job are refused, and do not answer its rerun", async () => {
  const id = await engine.box.enqueue("ask");
  const [old] = await parkedWith(id, 2);
  await engine.kill(id);
  const rerun = (await server.api.post(`/jobs/${id}/rerun`)).id;
  const [own] = await parkedWith(rerun, 2);
  expect([await post(old), await post(own)]).toEqual([REFUSED, true]);
});

test("URLs stored with no position or round answer their own wait alone", async () => {
  const id = await engine.box.enqueue("ask", { then: "anew" });
  await post((await parkedWith(id, 2))[1]);
  const [first, , third] = await parkedWith(id, 4);
  // As release 0.1.0 leaves them: it closes only the URL that was awaited.
  await engine.sql`
    update signalbox.callback set position = null, round = null, payload_hash = null,
      state = case when id = (select min(id) from signalbox.callback where job_id = ${id}) then 'open' else state end
    where job_id = ${id}`;
  expect([await post(first), await post(third, "last")]).toEqual([409, true]);
  expect(await resultOf(id)).toEqual({ data: "last" });
});

test("the URL of an attempt whose node died resumes the rescued job", async () => {
  const id = await engine.box.enqueue("ask", { fault: "hang" });
  await engine.job(id, "running");
  await until("it hangs", () => existsSync(engine.project.path(`tried-${id}false`)));
  await node.kill();
  node = await engine.startNode();
  expect(await post((await parkedWith(id, 2))[0])).toBe(true);
  expect(await resultOf(id)).toEqual({ data: "answer" });
});
