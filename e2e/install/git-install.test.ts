// @module-tag slow
import { pathToFileURL } from "node:url";
import { beforeAll, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { readLocalUrl } from "../../lib/local-db/find-url";
import { freePort } from "../../lib/runtime/ports";
import { spawnProcess } from "../../lib/test-support/processes";
import type { Project } from "../../lib/test-support/project";
import { build, installInto, run, startAndUse } from "../support/install";

let project: Project;

// It installs the last commit, which npm then builds.
beforeAll(async () => {
  project = await installInto(`git+${pathToFileURL(packageRoot())}`);
  await run(project.root, "npx signalbox init");
  return project.remove;
});

test("an install from a git URL runs a job and serves the console, and a Next.js route enqueues with it", async () => {
  project.write({
    "app/greet/route.js": `import { createClient } from "signalbox";
      const box = createClient();
      export const POST = async () => Response.json(await box.result(await box.enqueue("greet", { name: "Next" })));`,
    "next.config.mjs": `export default { typescript: { ignoreBuildErrors: true } }`,
  });
  expect(await build(project.root, "npx next build")).not.toMatch(/warning/i);
  await startAndUse(project, {}, async () => {
    const port = String(await freePort());
    const args = ["node_modules/next/dist/bin/next", "start", "-H", "127.0.0.1", "-p", port];
    const env = { NODE_ENV: "production", DATABASE_URL: readLocalUrl(project.path(".signalbox/database")) };
    const next = spawnProcess(process.execPath, args, { cwd: project.root, env });
    await next.waitForOutput(/Ready/);
    const reply = await fetch(`http://127.0.0.1:${port}/greet`, { method: "POST" }).then((each) =>
      each.text(),
    );
    await next.stop();
    expect(reply, next.output()).toBe('{"greeting":"Hello, Next"}');
  });
});

test("a handler uses a native module of the application's", async () => {
  await build(project.root, "npm install --no-audit --no-fund @node-rs/crc32");
  project.write({
    "signalbox.config.ts": `import { crc32 } from "@node-rs/crc32";
      export default { tasks: [{ name: "greet", run: ({ name }) => ({ greeting: crc32("123456789") === 0xcbf43926 && "Hello, " + name }) }] };`,
  });
  await startAndUse(project, {});
});
