import { execFile } from "node:child_process";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { packageRoot } from "../db/package-root";
import { findJobs, removeJobs, untilJobs } from "../lib/test-support/jobs";
import { accessibilityFaults } from "./support/accessibility";
import { expect, test } from "./support/test";

const TASK = `greet Ada's "team"`;
const config = (tasks: string) => `import * as z from "${join(packageRoot(), "node_modules/zod/index.js")}";
  export default { tasks: [${tasks}] };`;

test.use({ deployment: { files: config(`{ name: "dropped", run() {} }`) } });

test("a console with no job shows ways to enqueue one that work, until there has been one", async ({
  page,
  signalbox,
}) => {
  const { project, sql, databaseUrl } = signalbox;
  const payload = `z.object({ name: z.string(), count: z.int().min(5), to: z.email(), note: z.string().optional() })`;
  await signalbox.nodes[0].stop();
  project.write({
    "signalbox.config.ts": config(`{ name: ${JSON.stringify(TASK)}, payload: ${payload}, run() {} }`),
  });
  await signalbox.startNode();

  await page.goto("/");
  const panel = page.getByRole("region", { name: "Enqueue your first job" });
  await expect(panel.locator("pre")).toHaveCount(4);
  await expect(panel).not.toContainText("dropped");
  expect(await accessibilityFaults(page)).toEqual([]);
  const [code, curl, statement, command] = await panel.locator("pre").allTextContents();
  await panel.getByRole("button", { name: "Enqueue a job" }).click();
  await expect(page.getByRole("dialog").getByRole("combobox", { name: "Task" })).toHaveValue(TASK);
  await page.keyboard.press("Escape");

  await sql.unsafe(statement);
  await expect(panel).toHaveCount(0);

  project.write({ "first.mjs": code });
  mkdirSync(project.path("node_modules"));
  symlinkSync(packageRoot(), project.path("node_modules/signalbox"));
  const env = {
    ...process.env,
    DATABASE_URL: databaseUrl,
    SIGNALBOX_TOKEN: signalbox.console.token,
    no_proxy: "*",
  };
  const lines = [
    "node first.mjs",
    curl,
    command.replace("npx signalbox", "node_modules/signalbox/dist/cli.js"),
  ];
  await Promise.all(lines.map((line) => promisify(execFile)("sh", ["-c", line], { cwd: project.root, env })));
  await untilJobs(sql, 4, { task: TASK, state: "completed" });

  await removeJobs(sql);
  expect(await findJobs(sql)).toEqual([]);
  await page.reload();
  await expect(page.getByRole("heading", { name: "All clear" })).toBeVisible();
  await expect(panel).toHaveCount(0);
});
