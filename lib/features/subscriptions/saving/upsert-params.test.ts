import { afterAll, beforeAll, expect, test } from "vitest";
import * as z from "zod";
import { createClient } from "../../../client/create-client";
import type { Client } from "../../../client/types";
import { publishCatalogue } from "../../../config/catalogue";
import type { AnyTask } from "../../../model/jobs/task";
import { createTestDatabase, type TestDatabase } from "../../../test-support/database";
import { configData, parseConfig } from "../../parse-config";

const taking = (payload: z.ZodType): AnyTask => ({ name: "report", payload, run: () => 1 });
const base = { cron: "0 8 * * *", task: "report", destination: { type: "file", path: "r" } } as const;

let db: TestDatabase;
let box: Client;
const deploy = (payload: z.ZodType): Promise<void> =>
  publishCatalogue(db.sql, configData(parseConfig({ tasks: [taking(payload)] })), "1");

beforeAll(async () => {
  db = await createTestDatabase();
  box = createClient({ databaseUrl: db.url });
});
afterAll(async () => {
  await box.close();
  await db.drop();
});

test("an upsert refuses new params that the published schema would, and keeps those that a deploy has outdated", async () => {
  await deploy(z.object({ rows: z.number() }));
  const upsert = (more: object): Promise<string> => box.subscriptions.upsert({ ...base, name: "a", ...more });
  await expect(upsert({ params: { rows: "x" } })).rejects.toThrow(/^params: task report .* rows: expected/);
  const id = await upsert({ params: { rows: 1 } });
  await deploy(z.object({ region: z.string() }));
  expect(await upsert({ params: { rows: 1 }, paused: true })).toBe(id);
  await upsert({ name: "ahead of its task", task: "unpublished", params: { any: 1 } });
});

test("a task that is given whole brings its own schema, so its caller may be newer than the nodes", async () => {
  await deploy(z.object({ rows: z.number() }));
  const task = taking(z.object({ region: z.string().refine((text) => text !== "Mars") }));
  const upsert = (params: object): Promise<string> =>
    box.subscriptions.upsert({ ...base, name: "b", task, params });
  await expect(upsert({ region: "Mars" })).rejects.toThrow(/^params\.region: /);
  const id = await upsert({ region: "EU" });
  expect(await db.sql`select task from signalbox.subscription where id = ${id}`).toEqual([
    { task: "report" },
  ]);
});
