// @module-tag slow
// Packing builds this checkout. Other tests may run beside it once `npm run setup` has left nothing but the types to build.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { packageRoot } from "../../db/package-root";
import { createApiClient } from "../../lib/test-support/api-client";
import { TEST_TOKEN } from "../../lib/test-support/cli";
import { createProject, type Project } from "../../lib/test-support/project";
import { build, installInto, run, startAndUse } from "../support/install";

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
  await startAndUse(project, {}, async () => {
    expect(await run(project.root, "node use.mjs")).toBe("Hello, Ada 7 0\n");
    expect(await run(project.root, "node --no-experimental-require-module use.cjs")).toBe("Hello, Ada 7 0\n");
  });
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
    void createClient().enqueue(task, { id: "1" });`;
  project.write({ "typed.mts": source, "typed.cts": source });
  const flags =
    `--noEmit --strict --types node --typeRoots ${ours("node_modules/@types")} --module node16 --target es2022 typed.mts typed.cts`.split(
      " ",
    );
  expect(await build(project.root, ["node", ours("node_modules/typescript/bin/tsc"), ...flags])).toBe("");
});
