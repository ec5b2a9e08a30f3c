import { afterAll, beforeAll, expect, test } from "vitest";
import { publishCatalogue } from "../../config/catalogue";
import { configData, parseConfig } from "../../features/parse-config";
import { consoleUrl } from "../../model/api/url";
import { createTestDatabase } from "../../test-support/database";
import { startLocalConsole } from "../../test-support/local-console";

const NAMES = [".", "..", "...", "$..", "%2e%2e", "../jobs", "a?b#c", "a\\b"];

let db, server;
beforeAll(async () => {
  db = await createTestDatabase();
  const each = Object.fromEntries(NAMES.map((name) => [name, {}]));
  const config = { queues: each, pools: each, tasks: NAMES.map((name) => ({ name, run() {} })) };
  await publishCatalogue(db.sql, configData(parseConfig(config)), "1");
  server = await startLocalConsole(db.url);
});
afterAll(async () => {
  await server.stop();
  await db.drop();
});

test.each(NAMES)("a queue, task or pool named %j is the one that is changed", async (name) => {
  for (const [kind, body] of [
    ["queues", { paused: true }],
    ["tasks", { paused: true }],
    ["pools", { burst: 1 }],
  ]) {
    const path = consoleUrl(`/${kind}/:name`, { params: { name } });
    expect(await server.api.patch(path, body)).toMatchObject({ name, ...body });
  }
});

test("a channel cannot be named with dots alone, and one that was can be removed", async () => {
  const channel = { name: "..", type: "slack", url: "https://example.com/hook", minSeverity: "warning" };
  const { body } = await server.api.request("POST", "/alerts/channels", channel);
  expect(body.error.message).toBe("name: cannot be only dots");

  await db.sql`insert into signalbox.alert_channel (name, definition, added_by)
    values ('..', ${JSON.stringify(channel)}::text::jsonb, 'admin')`;
  expect((await server.api.get("/alerts/channels")).items).toMatchObject([{ name: ".." }]);
  await server.api.delete(consoleUrl("/alerts/channels/:name", { params: { name: ".." } }));
  expect((await server.api.get("/alerts/channels")).items).toEqual([]);
  expect((await server.api.get("/audit?action=channel.remove")).items).toMatchObject([{ target: ".." }]);
});
