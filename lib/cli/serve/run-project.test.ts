// @module-tag slow
import { afterEach, expect, test } from "vitest";
import { spawnCli } from "../../test-support/cli";
import { createEngine, type Engine } from "../../test-support/engine";
import { findJobs } from "../../test-support/jobs";
import { until } from "../../test-support/until";

let engine: Engine;
afterEach(() => engine.stop());

const config = (rules: object[] = []) => `
  import { existsSync } from "node:fs";
  import { word } from "./word";
  export default { rules: ${JSON.stringify(rules)}, tasks: [
    { name: "say", run: () => word },
    { name: "slow", async run(_, ctx) { while (!existsSync("open")) await ctx.sleep(20); return word; } },
  ] };`;

test("--watch reloads tasks and rules, and keeps the old ones while the new ones are broken", async () => {
  engine = await createEngine({ "signalbox.config.ts": config(), "word.ts": `export const word = "one";` });
  const { project, sql } = engine;
  await sql`create table ticket (id int primary key)`;
  const node = await engine.startNode({ name: "dev", args: ["--watch"] });
  const starts = (count: number) => node.waitForOutput(new RegExp(`(Node dev is running[^]*){${count}}`));
  const slow = await engine.box.enqueue("slow");
  await engine.job(slow, "running");

  project.write({ "word.ts": `export const word = "two";` });
  await starts(2);
  await until("the new code runs", async () => (await engine.run("say")).result === "two");
  project.write({ open: "" });
  expect(await engine.job(slow)).toMatchObject({ result: "one", attempts: [{ outcome: "completed" }] });

  project.write({ "word.ts": `export const word = ;` });
  await node.waitForOutput(/word.ts:1:21: .*\nThe code from before this change is still running/);
  expect((await engine.run("say")).result).toBe("two");

  const rule = { name: "Greet", table: "tiket", on: ["insert"], task: "say" };
  project.write({ "word.ts": `export const word = "three";`, "signalbox.config.ts": config([rule]) });
  await node.waitForOutput(/there is no table tiket/);
  expect((await engine.run("say")).result).toBe("two");

  project.write({ "signalbox.config.ts": config([{ ...rule, table: "ticket" }]) });
  await starts(3);
  await until("one node is left", async () => (await sql`select from signalbox.node`).length === 1);
  await sql`insert into ticket values (1)`;
  const [ruled] = await until("the rule has run", async () => {
    const rows = await findJobs(sql, { state: "finished", rule: "Greet" });
    return rows.length > 0 && rows;
  });
  expect((await engine.job(ruled.id)).result).toBe("three");

  project.write({ "signalbox.config.ts": config() });
  await node.waitForOutput(/Removed the rule "Greet"/);
  expect(await node.stop()).toMatchObject({ code: 0 });
  expect(await sql`select from signalbox.node`).toHaveLength(0);
});

test("a node is live from its start to its end, and ready only while it can take jobs", async () => {
  engine = await createEngine({
    "signalbox.config.ts": config().replace("rules:", `lease: "2s", rules:`),
    "word.ts": `export const word = "one";`,
  });
  const { sql, project, url: databaseUrl } = engine;
  const blocker = await sql.reserve();
  await blocker`select pg_advisory_lock(hashtext('signalbox.migrate'))`;
  const node = spawnCli(["worker", "--health-port", "0"], { databaseUrl, project });
  const [, url] = await node.waitForOutput(/Health: (\S+)\/live/);
  const status = async (path: string) => (await fetch(`${url}/${path}`)).status;
  async function becomes(ready: number) {
    await until(`/ready answers ${ready}`, async () => (await status("ready")) === ready);
    expect(await status("live")).toBe(200);
  }
  await becomes(503);
  await blocker`select pg_advisory_unlock_all()`;
  await becomes(200);

  // It cannot renew its lease.
  await blocker.unsafe("begin; select from signalbox.node for update");
  await becomes(503);
  await blocker`rollback`;
  blocker.release();
  await becomes(200);

  await engine.job(await engine.box.enqueue("slow"), "running");
  node.signal("SIGTERM");
  await becomes(503);
  project.write({ open: "" });
  expect(await node.exited).toMatchObject({ code: 0 });
});

test("the command and the handlers read .env files, under what the environment sets", async () => {
  engine = await createEngine(
    `export default { tasks: [{ name: "env", run: () => ["A", "B", "C"].map((name) => process.env["APP_" + name]) }] }`,
  );
  engine.project.write({
    ".env": `DATABASE_URL=${engine.url}\nAPP_A="from .env"\nAPP_B=no\nAPP_C=no\n`,
    ".env.local": "APP_B=local\nAPP_C=no\n",
  });
  await engine.startNode({ databaseUrl: undefined, env: { APP_C: "set" } });
  expect((await engine.run("env")).result).toEqual(["from .env", "local", "set"]);
});
