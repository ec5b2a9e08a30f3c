import { afterAll, beforeAll, expect, test } from "vitest";
import { selectAttempts } from "../../engine/store";
import { createEngine, type Engine } from "../../test-support/engine";
import { ageJobs } from "../../test-support/jobs";
import { startLocalConsole, type LocalConsole } from "../../test-support/local-console";
import { until } from "../../test-support/until";

let engine: Engine;
let local: LocalConsole;

beforeAll(async () => {
  engine = await createEngine(`export default { shutdownGrace: 0, tasks: [
    { name: "work", run: ({ hang }, ctx) => hang && ctx.sleep("1h") },
    { name: "flaky", retries: 1, backoff: "1h", run() { throw new Error("Busy"); } },
  ] };`);
  await engine.startNode();
  local = await startLocalConsole(engine.url);
});
afterAll(async () => {
  await local.stop();
  await engine.stop();
});

const from = new Date(Date.now() - 60_000).toISOString();
const now = async (): Promise<string> => (await engine.sql`select now()`)[0].now.toISOString();

/** The view that a link leads to, and the jobs which that lists. */
async function follow(query: Record<string, string>): Promise<[string, string[]] | null> {
  const { href } = await local.api.get(`/look-back/jobs?${new URLSearchParams({ from, ...query })}`);
  if (href === null) return null;
  const [view, filter] = href.split("?");
  const list = {
    "/history": "/jobs?order=finished&",
    "/triggers": "/jobs?order=due&",
    "/transactions": "/transactions?",
  };
  return [view, (await local.api.get(list[view] + filter)).items.map(({ id }) => id)];
}

test("a holder's link leads to its job while that runs, beside finished ones, and once it has ended after the range", async () => {
  const id = await engine.box.enqueue("work", { hang: true });
  await engine.job(id, "running");
  const holder = { task: "work", about: "workers", to: await now() };
  expect(await follow(holder)).toEqual(["/transactions", [id]]);

  const quick = await engine.run("work", {});
  await ageJobs(engine.sql, {}, "startedAt", "10 s");
  expect(await follow({ ...holder, to: await now() })).toEqual(["/transactions", [id]]);
  expect(await follow({ task: "work", to: await now() })).toEqual(["/history", [quick.id]]);

  await engine.kill(id);
  expect(await follow(holder)).toEqual(["/history", [id, quick.id]]);
});

test("failed attempts lead to the job that waits for its retry, and a task with no job kept to nothing", async () => {
  const id = await engine.box.enqueue("flaky");
  await until("it has failed once", async () => (await selectAttempts(engine.sql, { limit: 1 })).length > 0);
  const to = await now();
  expect(await follow({ task: "flaky", about: "failures", to })).toEqual(["/triggers", [id]]);
  expect(await follow({ task: "expired", to })).toBeNull();
});
