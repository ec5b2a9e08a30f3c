// @module-tag slow
// Packing builds this checkout. Other tests may run beside it once `npm run setup` has left nothing but the types to build.
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, onTestFinished, test } from "vitest";
import { VIEWS } from "../../components/shell/views";
import { packageRoot } from "../../db/package-root";
import { createApiClient } from "../../lib/test-support/api-client";
import { TEST_TOKEN } from "../../lib/test-support/cli";
import { spawnProcess } from "../../lib/test-support/processes";
import { createProject, type Project } from "../../lib/test-support/project";
import { until } from "../../lib/test-support/until";
import { build, installedKb, installInto, run, startAndUse } from "../support/install";

const ours = (path: string) => join(packageRoot(), path);
let project: Project;

beforeAll(async () => {
  const { root } = createProject();
  await build(packageRoot(), ["npm", "pack", "--pack-destination", root]);
  const { version } = JSON.parse(readFileSync(ours("package.json"), "utf8"));
  project = await installInto(join(root, `signalbox-${version}.tgz`));
  await run(project.root, "npx signalbox init");
  return project.remove;
}, 900_000);

const USE = `const box = createClient();
  box.enqueue("greet", { name: "Ada" }).then((id) => box.result(id)).then(async ({ greeting }) => {
    const { result } = await runTask({ name: "seven", run: () => 7 });
    console.log(greeting, result, Object.keys(require.cache).filter((path) => /node_modules.(next|react)/.test(path)).length);
    await box.close();
  });`;

test("init and start run a job and serve the console, and the client loads from ESM and CommonJS", async () => {
  project.write({
    "use.mjs": `import { createRequire } from "node:module"; const require = createRequire(import.meta.url);
      import { createClient } from "signalbox"; import { runTask } from "signalbox/testing"; ${USE}`,
    "use.cjs": `const { createClient } = require("signalbox"); const { runTask } = require("signalbox/testing"); ${USE}`,
  });
  await startAndUse(project, {}, async (url) => {
    // The package has only those files of Next that its build traced.
    const headers = { authorization: `Bearer ${TEST_TOKEN}` };
    for (const { path } of VIEWS) {
      expect((await fetch(url + path, { headers })).status, path).toBe(200);
      expect((await fetch(url + path, { headers: { ...headers, rsc: "1" } })).status, path).toBe(200);
    }
    expect((await fetch(`${url}/nowhere`, { headers })).status).toBe(404);
    expect(await run(project.root, "node use.mjs")).toBe("Hello, Ada 7 0\n");
    expect(await run(project.root, "node --no-experimental-require-module use.cjs")).toBe("Hello, Ada 7 0\n");
  });
});

test("an install has no compiler of Next's, and the demo runs without its packages", async () => {
  for (const name of ["next", "react", "sharp", "drizzle-orm", "smtp-server", "postal-mime"])
    expect(existsSync(project.path(`node_modules/${name}`)), name).toBe(false);
  expect(await installedKb(project)).toBeLessThan(150 * 1024);

  const demo = spawnProcess(process.execPath, ["node_modules/signalbox/dist/cli.js", "demo", "--port", "0"], {
    cwd: project.root,
    env: { SIGNALBOX_TOKEN: TEST_TOKEN },
  });
  onTestFinished(() => demo.stop());
  const [, url] = await demo.waitForOutput(/^Console: (\S+)\n/m);
  const api = createApiClient(url, TEST_TOKEN);
  await until("a job has completed", async () => (await api.get("/jobs?state=completed")).items.length > 0);
});

test("with PostgreSQL's programs hidden it starts on PGlite, and says what that cannot do", async () => {
  const bare = createProject({
    "signalbox.config.ts": readFileSync(project.configPath, "utf8"),
    "package.json": "{}",
  });
  symlinkSync(project.path("node_modules"), bare.path("node_modules"));
  await startAndUse(bare, { SIGNALBOX_PG_BIN: bare.root }, async (url, output) => {
    expect(output).toMatch(/Install it with: .+\n[^]*PGlite.* A power cut can lose/);
    expect(await createApiClient(url, TEST_TOKEN).get("/session")).toMatchObject({ pglite: true });
  });
});

test("types resolve from both kinds of module", async () => {
  const source = `import { createClient, defineTask } from "signalbox";
    import { runTask } from "signalbox/testing";
    const task = defineTask({ name: "t", run: ({ id }: { id: number }) => id });
    export const result: Promise<number | undefined> = runTask(task, { id: 1 }).then((run) => run.result);
    // @ts-expect-error
    void createClient().enqueue(task, { id: "1" });
    const ops = createClient().operator({ actor: "ada" });
    export const ids: Promise<string[]> = ops.call("GET /jobs").then(({ items }) => items.map(({ id }) => id));
    // @ts-expect-error
    void ops.call("GET /jobs", { query: { stat: "failed" } });`;
  project.write({ "typed.mts": source, "typed.cts": source });
  const flags =
    `--noEmit --strict --types node --typeRoots ${ours("node_modules/@types")} --module node16 --target es2022 typed.mts typed.cts`.split(
      " ",
    );
  expect(await build(project.root, ["node", ours("node_modules/typescript/bin/tsc"), ...flags])).toBe("");
});
