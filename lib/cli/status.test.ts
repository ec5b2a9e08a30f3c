import { afterAll, beforeAll, expect, test } from "vitest";
import { runCli } from "../test-support/cli";
import { createEngine } from "../test-support/engine";

let engine;
beforeAll(async () => void (engine = await createEngine("export default {}")));
afterAll(() => engine.stop());

const cli = (...args) => runCli(args, { databaseUrl: engine.url });

test("with no node or console, status looks for itself, and exits with 2 on a critical finding", async () => {
  expect(await cli("status")).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^OK: 0 open findings, 0 nodes/),
  });

  const destination = { type: "file", path: "out.json" };
  await engine.box.subscriptions.upsert({
    name: "Hourly",
    cron: "0 * * * *",
    timezone: "UTC",
    task: "t",
    destination,
  });
  await engine.sql`update signalbox.subscription set next_due_at = now() - interval '1 day'`;
  const { code, stdout } = await cli("status", "--json");
  expect(JSON.parse(stdout)).toMatchObject({
    status: "critical",
    watched: false,
    findings: [{ id: null, kind: "missed-deliveries", severity: "critical" }],
  });
  expect(code).toBe(2);
});
