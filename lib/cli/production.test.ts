// @module-tag slow
import { existsSync } from "node:fs";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "../client/create-client";
import { runCli, spawnStart } from "../test-support/cli";
import { createTestDatabase } from "../test-support/database";
import { createProject } from "../test-support/project";

const CONFIG = `export default { pools: { default: { workers: 1 } }, tasks: [{ name: "echo", run: (payload) => payload }] }`;
const REFUSAL = /DATABASE_URL is not set, and under NODE_ENV=production/;
const env = { NODE_ENV: "production" };

test.each(["worker", "start --port 0", "console --port 0", "migrate", "check", "status"])(
  "in production, %s refuses to make a database of its own",
  async (command) => {
    const project = createProject(CONFIG);
    const { code, output } = await runCli(command.split(" "), { project, env });
    expect([code, output]).toEqual([1, expect.stringMatching(REFUSAL)]);
    expect(existsSync(project.path(".signalbox/database"))).toBe(false);
  },
);

test("the flag stands in for the variable", async () => {
  const db = await createTestDatabase();
  onTestFinished(db.drop);
  expect(await runCli(["migrate", "--database-url", db.url], { env })).toMatchObject({ code: 0 });
});

test("the client refuses a local database that is running, in production only", async () => {
  const project = createProject(CONFIG);
  const app = await spawnStart({ project });
  const cwd = vi.spyOn(process, "cwd").mockReturnValue(project.root);
  const [refused, served] = [createClient(), createClient()];
  onTestFinished(async () => {
    cwd.mockRestore();
    await served.close().then(app.stop);
  });
  vi.stubEnv("NODE_ENV", "production");
  await expect(refused.enqueue("echo")).rejects.toThrow(REFUSAL).finally(vi.unstubAllEnvs);
  expect(await served.result(await served.enqueue("echo", 7))).toBe(7);
});
